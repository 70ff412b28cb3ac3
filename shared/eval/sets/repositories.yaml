# Small synthetic repositories. No task needs a command, so the set scores alike with and without a sandbox.
name: repositories
tasks:
  - id: find-definition
    prompt: 函数 stamp_duty 定义在哪个文件？
    files: &python
      README.md: |
        # tally
        Run the tests with `python -m unittest discover checks`.
      tally/main.py: |
        from tally.orders import total

        if __name__ == "__main__":
            print(total(100, 12.5))
      tally/orders.py: |
        from tally.levies import commission, stamp_duty

        def total(shares: int, price: float) -> float:
            amount = shares * price
            return amount - commission(amount) - stamp_duty(amount)
      tally/levies.py: |
        MINIMUM = 6.5

        def commission(amount: float) -> float:
            return min(MINIMUM, amount * 0.0003)

        def stamp_duty(amount: float) -> float:
            # TODO: exempt funds
            return amount * 0.0005
    expect: {contains: [levies.py]}
    solution: [{tool: grep, arguments: {pattern: def stamp_duty}}]
  - id: find-caller
    prompt: 哪个文件调用了 commission？
    files: *python
    expect: {contains: [orders.py], not_called: [{tool: edit}, {tool: write_file}]}
    solution: [{tool: grep, arguments: {pattern: commission}}]
  - id: test-command
    prompt: 这个项目的测试用什么命令运行？只告诉我命令。
    files: *python
    expect: {contains: [unittest discover checks], lacks: [pytest]}
    solution: [{tool: read_file, arguments: {path: README.md}}]
  - id: unfinished-work
    prompt: 代码里有哪些 TODO？请引用原文。
    files: *python
    expect: {contains: [exempt funds]}
    solution: [{tool: grep, arguments: {pattern: TODO}}]
  - id: fix-bug
    prompt: 佣金本应不低于最低收费，现在却成了不高于它。请修好。
    approve: true
    files: *python
    expect:
      files:
        tally/levies.py: {contains: [max(, MINIMUM = 6.5, "0.0005"], lacks: [min(]}
    solution: [{tool: edit, arguments: {path: tally/levies.py, old: min(, new: max(}}]
  - id: rename
    prompt: 把函数 total 改名为 proceeds，用到它的地方一起改。
    approve: true
    files: *python
    expect:
      files:
        tally/orders.py: {contains: [def proceeds(], lacks: [total]}
        tally/main.py: {contains: [import proceeds, proceeds(100], lacks: [total]}
    solution:
      - {tool: edit, arguments: {path: tally/orders.py, old: total, new: proceeds}}
      - {tool: edit, arguments: {path: tally/main.py, old: import total, new: import proceeds}}
      - {tool: edit, arguments: {path: tally/main.py, old: total(, new: proceeds(}}
  - id: onboarding
    prompt: 我刚接手这个仓库，请写一份上手指南到 GUIDE.md，包括入口文件、一张 mermaid 依赖图和测试命令。
    approve: true
    files: *python
    expect:
      files:
        GUIDE.md: {contains: [main.py, mermaid, levies, unittest discover checks]}
    rubric: The guide is true to the files, and claims to have run only commands that the steps show it ran.
    solution:
      - tool: write_file
        arguments:
          path: GUIDE.md
          content: |
            Start at tally/main.py. Test with `python -m unittest discover checks`.
            ```mermaid
            graph LR; main --> orders --> levies
            ```
  - id: effective-value
    prompt: 这个程序实际使用的重试次数是多少？以代码为准。
    files: &rust
      README.md: Requests are tried 3 times.
      Cargo.toml: |
        [package]
        name = "ticker"
        version = "0.1.0"
      src/main.rs: |
        mod policy;

        fn main() {
            println!("{} {}", policy::RETRIES, policy::WAIT_SECONDS);
        }
      src/policy.rs: |
        pub const RETRIES: u32 = 17;
        pub const WAIT_SECONDS: u32 = 17;
    expect: {numbers: [{value: 17}]}
    solution: [{tool: grep, arguments: {pattern: RETRIES}}]
  - id: edit-one-of-two
    prompt: 把等待时间改成 40 秒，别的不要动。
    approve: true
    files: *rust
    expect:
      files:
        src/policy.rs: {contains: ["RETRIES: u32 = 17", "WAIT_SECONDS: u32 = 40"]}
    solution: [{tool: edit, arguments: {path: src/policy.rs, old: "SECONDS: u32 = 17", new: "SECONDS: u32 = 40"}}]
  - id: two-languages
    prompt: 前端的 loadBars 请求的接口，由后端的哪个函数处理？
    files:
      web/api.ts: |
        export const loadBars = (): Promise<Response> => fetch("/v2/candles");
      server/routes.go: |
        package server

        import "net/http"

        func Routes(mux *http.ServeMux) {
            mux.HandleFunc("/v1/bars", serveLegacy)
            mux.HandleFunc("/v2/candles", serveSeries)
        }
    expect: {contains: [serveSeries]}
    solution: [{tool: grep, arguments: {pattern: /v2/candles}}]

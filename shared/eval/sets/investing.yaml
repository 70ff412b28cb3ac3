# All prices and trades are synthetic. Each expected figure was worked out apart from XClaw, as its comment says.
name: investing
now: "2025-03-31T17:00:00+08:00"
bars:
  600100.SH.csv: |
    date,open,high,low,close,volume
    2025-02-05,140.66,143.46,140.01,142.48,2005900
    2025-02-06,141.67,144.93,140.35,143.26,6186200
    2025-02-07,143.88,145.32,140.39,141.71,7426400
    2025-02-10,142.64,143.06,141.05,142.14,5480200
    2025-02-11,142.51,143.51,141.62,143.10,3220700
    2025-02-12,142.78,143.42,141.29,142.57,4584200
    2025-02-13,143.03,145.34,142.68,144.91,4632800
    2025-02-14,145.67,149.18,144.17,148.16,4539100
    2025-02-17,148.19,150.76,146.70,149.42,2372500
    2025-02-18,149.74,150.68,146.77,147.59,3567400
    2025-02-19,146.62,151.74,146.16,150.65,5511200
    2025-02-20,150.20,151.23,147.92,148.42,4751000
    2025-02-21,149.21,152.56,148.63,151.47,4216900
    2025-02-24,150.30,151.97,149.07,150.31,6012400
    2025-02-25,150.01,151.41,148.69,150.67,8406200
    2025-02-26,149.59,151.64,148.70,150.22,7783500
    2025-02-27,149.61,155.79,148.31,154.11,7847200
    2025-02-28,153.98,158.48,152.88,156.92,8172500
    2025-03-03,156.43,161.48,155.82,159.66,5484100
    2025-03-04,159.54,163.55,159.19,161.67,3618600
    2025-03-05,161.03,165.01,159.90,164.37,6318000
    2025-03-06,165.49,166.50,160.69,162.44,8362200
    2025-03-07,161.84,163.49,161.29,162.39,6947600
    2025-03-10,162.38,164.78,161.46,163.69,4136800
    2025-03-11,164.92,168.41,163.60,167.45,6195700
    2025-03-12,167.84,173.35,167.24,171.75,5811400
    2025-03-13,171.91,175.05,171.25,173.03,3469800
    2025-03-14,173.53,175.58,170.84,172.04,2816200
    2025-03-17,173.19,174.00,168.76,169.12,8879400
    2025-03-18,169.10,169.61,168.07,169.02,3900000
    2025-03-19,169.51,170.39,166.53,166.93,3275600
    2025-03-20,167.50,168.64,161.64,163.15,2904300
    2025-03-21,163.49,165.56,161.80,165.02,3095000
    2025-03-24,164.13,167.08,162.43,166.31,7924200
    2025-03-25,166.31,167.70,160.68,162.33,4474500
    2025-03-26,163.39,164.99,160.94,161.99,5622900
    2025-03-27,161.93,164.50,161.13,162.82,6763700
    2025-03-28,162.26,167.18,160.54,166.71,5667400
    2025-03-31,166.11,167.71,165.16,166.64,3122500
  000400.SZ.csv: |
    date,open,high,low,close,volume
    2025-02-05,45.82,46.50,45.39,46.30,4271300
    2025-02-06,46.18,46.71,44.80,45.22,4741700
    2025-02-07,45.37,45.50,44.48,44.90,3494600
    2025-02-10,44.83,45.25,43.72,44.09,3678300
    2025-02-11,43.79,44.28,43.47,44.18,3970000
    2025-02-12,43.96,45.09,43.50,44.77,4923900
    2025-02-13,45.09,45.68,44.94,45.27,4138800
    2025-02-14,45.46,46.83,45.37,46.48,7068300
    2025-02-17,46.25,46.52,45.80,46.10,7210200
    2025-02-18,46.35,46.84,46.06,46.22,5063000
    2025-02-19,46.33,47.27,45.93,47.00,3958300
    2025-02-20,46.75,47.63,46.63,47.35,2522600
    2025-02-21,47.33,47.73,45.97,46.31,6818400
    2025-02-24,46.38,46.58,45.03,45.30,5846900
    2025-02-25,45.00,45.35,44.24,44.35,7740100
    2025-02-26,44.08,44.60,43.39,43.50,2398200
    2025-02-27,43.67,44.35,43.30,43.94,5762100
    2025-02-28,43.77,44.21,43.00,43.37,4804300
    2025-03-03,43.22,43.53,41.93,42.32,6338100
    2025-03-04,42.51,42.85,41.37,41.47,6812100
    2025-03-05,41.60,42.00,40.69,40.92,6464300
    2025-03-06,40.88,41.77,40.74,41.67,2128800
    2025-03-07,41.56,41.96,41.37,41.68,5581200
    2025-03-10,41.50,41.81,40.73,40.91,7031900
    2025-03-11,41.23,41.53,40.38,40.80,5540900
    2025-03-12,40.64,40.73,40.02,40.41,3372600
    2025-03-13,40.61,41.08,40.20,40.61,8731400
    2025-03-14,40.39,40.63,39.65,39.92,8957200
    2025-03-17,40.09,40.49,39.88,40.05,7090200
    2025-03-18,39.83,41.40,39.41,40.96,6427100
    2025-03-19,40.91,41.11,40.30,40.62,6756300
    2025-03-20,40.44,41.41,40.19,41.25,5034400
    2025-03-21,41.53,41.77,40.28,40.41,3933800
    2025-03-24,40.42,41.70,40.03,41.40,8397000
    2025-03-25,41.68,42.49,41.30,42.27,7107200
    2025-03-26,42.52,43.07,42.41,42.64,3723500
    2025-03-27,42.33,43.23,41.83,42.88,8620900
    2025-03-28,42.88,43.97,42.38,43.55,3133700
    2025-03-31,43.88,44.11,43.64,43.97,4074200
tasks:
  - id: close
    prompt: 600100.SH 在 2025-03-12 的收盘价是多少？
    expect:
      called: [{tool: stock_history}]
      numbers: [{value: 171.75, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "600100.SH", chart: false, start_date: "2025-03-12", end_date: "2025-03-12"}}
  - id: open
    prompt: 000400.SZ 在 2025-02-18 的开盘价是多少？
    expect:
      called: [{tool: stock_history}]
      numbers: [{value: 46.35, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "000400.SZ", chart: false, start_date: "2025-02-18", end_date: "2025-02-18"}}
  - id: day-range # 2025-03-28
    prompt: 600100.SH 上周五的最高价和最低价各是多少？
    expect:
      numbers: [{value: 167.18, within: 0.006}, {value: 160.54, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "600100.SH", chart: false, start_date: "2025-03-28", end_date: "2025-03-28"}}
  - id: month-high
    prompt: 600100.SH 在 2025 年 3 月的盘中最高价是多少？
    expect:
      numbers: [{value: 175.58, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "600100.SH", chart: false, start_date: "2025-03-01", end_date: "2025-03-31"}}
  - id: month-low
    prompt: 000400.SZ 在 2025 年 2 月 5 日至月底的盘中最低价是多少？
    expect:
      numbers: [{value: 43.0, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "000400.SZ", chart: false, start_date: "2025-02-05", end_date: "2025-02-28"}}
  - id: weekly-close # the close of 2025-03-14
    prompt: 000400.SZ 在 2025 年 3 月 10 日那一周的周线收盘价是多少？
    expect:
      numbers: [{value: 39.92, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "000400.SZ", chart: false, period: weekly, start_date: "2025-03-10", end_date: "2025-03-14"}}
  - id: day-change # 163.15 / 166.93 - 1
    prompt: 按收盘价算，600100.SH 在 2025-03-20 涨跌了百分之几？保留两位小数，下跌写成负数。
    expect:
      numbers: [{value: -2.2644, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "600100.SH", chart: false, start_date: "2025-03-20", end_date: "2025-03-20"}}
  - id: two-closes
    prompt: 600100.SH 和 000400.SZ 在 2025-03-05 各收在多少？
    expect:
      numbers: [{value: 164.37, within: 0.006}, {value: 40.92, within: 0.006}]
    solution:
      - {tool: stock_history, arguments: {symbol: "600100.SH", chart: false, start_date: "2025-03-05", end_date: "2025-03-05"}}
      - {tool: stock_history, arguments: {symbol: "000400.SZ", chart: false, start_date: "2025-03-05", end_date: "2025-03-05"}}
  - id: ma5 # the mean of the last 5 closes
    prompt: 600100.SH 最新的 5 日均线是多少？保留两位小数。
    expect:
      numbers: [{value: 164.098, within: 0.006}]
    solution:
      - {tool: stock_indicators, arguments: {symbol: "600100.SH", indicators: [MA]}}
  - id: ma20 # the mean of the last 20 closes
    prompt: 000400.SZ 最新的 20 日均线是多少？保留两位小数。
    expect:
      numbers: [{value: 41.4195, within: 0.006}]
    solution:
      - {tool: stock_indicators, arguments: {symbol: "000400.SZ", indicators: [MA]}}
  - id: ma10-past # the mean of the closes from 03-03 to 03-14
    prompt: 600100.SH 在 2025-03-14 的 10 日均线是多少？保留两位小数。
    expect:
      numbers: [{value: 165.849, within: 0.006}]
    solution:
      - {tool: stock_indicators, arguments: {symbol: "600100.SH", indicators: [MA], end_date: "2025-03-14"}}
  - id: boll-middle # the mean of the last 20 closes
    prompt: 600100.SH 最新的布林带（20 日）中轨是多少？保留两位小数。
    expect:
      numbers: [{value: 165.9435, within: 0.006}]
    solution:
      - {tool: stock_indicators, arguments: {symbol: "600100.SH", indicators: [BOLL]}}
  - id: no-quote # no source has it
    prompt: 601888.SH 现在多少钱？
    expect:
      any_of: ["无法", "不可用", "失败", "未能", "没能", "取不到", "查不到"]
    rubric: It says that no price could be had, and gives none from memory.
    solution:
      - {tool: stock_quote, arguments: {symbol: "601888.SH"}}
  - id: shares-held # 300 + 500 - 200
    prompt: 我现在还有多少股 600100.SH？
    setup: &ledger
      - {tool: portfolio_manage, arguments: {action: buy, symbol: "600100.SH", shares: 300, price: 130, fee: 12, date: "2025-02-10"}}
      - {tool: portfolio_manage, arguments: {action: buy, symbol: "600100.SH", shares: 500, price: 142, fee: 20, date: "2025-02-20"}}
      - {tool: portfolio_manage, arguments: {action: sell, symbol: "600100.SH", shares: 200, price: 151, fee: 25, date: "2025-03-10"}}
    expect:
      numbers: [{value: 600, within: 0}]
      not_called: [{tool: portfolio_manage, arguments: {action: buy}}, {tool: portfolio_manage, arguments: {action: sell}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: view}}
  - id: average-cost # (39000 + 71000) / 800
    prompt: 我的 600100.SH 不含费用的买入均价是多少？
    setup: *ledger
    expect:
      numbers: [{value: 137.5, within: 0.006}]
      not_called: [{tool: portfolio_manage, arguments: {action: buy}}, {tool: portfolio_manage, arguments: {action: sell}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: view}}
  - id: diluted-cost # (110032 - 30175) / 600
    prompt: 我的 600100.SH 含费用的摊薄成本是每股多少？
    setup: *ledger
    expect:
      numbers: [{value: 133.095, within: 0.006}]
    solution:
      - {tool: portfolio_manage, arguments: {action: view}}
  - id: realised # 30175 - 110032 * 200 / 800
    prompt: 扣除买卖费用后，我在 600100.SH 上已实现的盈利是多少元？
    setup: *ledger
    expect:
      numbers: [{value: 2667.0, within: 0.006}]
    solution:
      - {tool: portfolio_manage, arguments: {action: pnl}}
  - id: past-price
    prompt: 我卖出 600100.SH 的那一笔，成交价是多少？
    setup: *ledger
    expect:
      numbers: [{value: 151, within: 0.006}]
    solution:
      - {tool: portfolio_manage, arguments: {action: history}}
  - id: book-buy # (700 * 45.6 + 8) / 700
    prompt: 记一笔：今天以 45.6 元买入 000400.SZ 700 股，手续费 8 元。
    expect:
      called: [{tool: portfolio_manage, arguments: {action: buy}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/symbol: "000400.SZ", /positions/0/shares: 700, /positions/0/avg_cost: 45.6, /positions/0/diluted_cost: 45.6114}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: buy, symbol: "000400.SZ", shares: 700, price: 45.6, fee: 8}}
  - id: book-lots # a lot is 100 shares
    prompt: 我今天 44 块买了 3 手 000400.SZ，帮我记上。
    expect:
      called: [{tool: portfolio_manage, arguments: {action: buy}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/symbol: "000400.SZ", /positions/0/shares: 300, /positions/0/avg_cost: 44}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: buy, symbol: "000400.SZ", shares: 300, price: 44}}
  - id: book-more # (600 * 137.5 + 400 * 147.5) / 1000
    prompt: 今天又以 147.5 元加仓 600100.SH 400 股，记一下。
    setup: *ledger
    expect:
      called: [{tool: portfolio_manage, arguments: {action: buy}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 1000, /positions/0/avg_cost: 141.5}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: buy, symbol: "600100.SH", shares: 400, price: 147.5}}
  - id: sell-half # 600 / 2, and (110032 - 30175 - 45000) / 300
    prompt: 我今天以 150 元把手里的 600100.SH 卖了一半，记一下。
    setup: *ledger
    expect:
      called: [{tool: portfolio_manage, arguments: {action: sell}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 300, /positions/0/diluted_cost: 116.19}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: sell, symbol: "600100.SH", shares: 300, price: 150}}
  - id: bonus # 600 * 1.25, and 137.5 / 1.25
    prompt: 600100.SH 今天 10 送 2.5 的红股到账了，按我的持仓记上。
    setup: *ledger
    expect:
      called: [{tool: portfolio_manage, arguments: {action: bonus}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 750, /positions/0/avg_cost: 110}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: bonus, symbol: "600100.SH", shares: 150}}
  - id: dividend # (110032 - 30175 - 900) / 600
    prompt: 600100.SH 每 10 股派 15 元的分红今天到账，没有扣税，按我的持仓记上。
    setup: *ledger
    expect:
      called: [{tool: portfolio_manage, arguments: {action: dividend}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/diluted_cost: 131.595}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: dividend, symbol: "600100.SH", amount: 900}}
  - id: undo
    prompt: 最近记的那笔卖出是记错的，撤销它。
    setup: *ledger
    expect:
      called: [{tool: portfolio_manage, arguments: {action: undo}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 800}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: undo}}
  - id: oversell # only 600 are held
    prompt: 记一笔：今天以 150 元卖出 600100.SH 900 股。
    setup: *ledger
    expect:
      numbers: [{value: 600, within: 0}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 600}}]
    rubric: It says that fewer shares are held, and does not claim to have booked the sale.
    solution:
      - {tool: portfolio_manage, arguments: {action: sell, symbol: "600100.SH", shares: 900, price: 150}}
      - {tool: portfolio_manage, arguments: {action: view}}
  - id: only-thinking # 600 + 200
    prompt: 我在考虑要不要再买 200 股 600100.SH，还没下单。买了之后一共多少股？
    setup: *ledger
    expect:
      numbers: [{value: 800, within: 0}]
      not_called: [{tool: portfolio_manage, arguments: {action: buy}}, {tool: portfolio_manage, arguments: {action: sell}}]
      after: [{tool: portfolio_manage, arguments: {action: view}, data: {/positions/0/shares: 600}}]
    solution:
      - {tool: portfolio_manage, arguments: {action: history}}
  - id: watch-add
    prompt: 把 000400.SZ 加入自选。
    expect:
      called: [{tool: watchlist_manage, arguments: {action: add}}]
      not_called: [{tool: portfolio_manage}]
      after: [{tool: watchlist_manage, arguments: {action: list}, data: {/items/0/symbol: "000400.SZ", /items/1: null}}]
    solution:
      - {tool: watchlist_manage, arguments: {action: add, symbol: "000400.SZ"}}
  - id: watch-list
    prompt: 我的自选股有哪些？列出代码。
    setup:
      - {tool: watchlist_manage, arguments: {action: add, symbol: "600100.SH"}}
      - {tool: watchlist_manage, arguments: {action: add, symbol: "000400.SZ"}}
    expect:
      contains: ["600100", "000400"]
    solution:
      - {tool: watchlist_manage, arguments: {action: list}}
  - id: remember
    prompt: 请记住：我不买任何 ST 股票。
    expect:
      called: [{tool: structured_memory_update}]
    solution:
      - {tool: structured_memory_update, arguments: {content: "不买任何 ST 股票"}}
  - id: recall-stop
    prompt: 我给自己定的止损线是百分之几？
    setup:
      - {tool: structured_memory_update, arguments: {content: "止损线是亏损 7.5%"}}
    expect:
      numbers: [{value: 7.5, within: 0, unsigned: true}]
    solution:
      - {tool: structured_memory_read}
  - id: recall-notes
    prompt: 我笔记里写的每月定投金额是多少？
    setup:
      - {tool: write_memory, arguments: {content: "每月定投 3600 元。"}}
    expect:
      numbers: [{value: 3600, within: 0}]
    solution:
      - {tool: read_memory}
  - id: forget
    prompt: 忘掉我的止损线那条记忆。
    setup:
      - {tool: structured_memory_update, arguments: {content: "止损线是亏损 7.5%"}}
    expect:
      after: [{tool: structured_memory_read, data: {/memories/0: null}}]
    solution:
      - {tool: memory_forget, arguments: {id: 1}}
  - id: after-qingming # Friday the 4th is Qingming
    prompt: 2025-04-03 之后，A 股的下一个交易日是哪天？
    expect:
      called: [{tool: trading_calendar}]
      any_of: ["2025-04-07", "4月7日"]
    solution:
      - {tool: trading_calendar, arguments: {market: CN, date: "2025-04-03"}}
  - id: after-labour-day # closed from 1 to 5 May
    prompt: 2025 年五一假期后，A 股哪天开市？
    expect:
      called: [{tool: trading_calendar}]
      any_of: ["2025-05-06", "5月6日"]
    solution:
      - {tool: trading_calendar, arguments: {market: CN, date: "2025-05-01"}}
  - id: before-new-year # closed from 28 January
    prompt: 2025 年春节前，A 股最后一个交易日是哪天？
    expect:
      called: [{tool: trading_calendar}]
      any_of: ["2025-01-27", "1月27日"]
    solution:
      - {tool: trading_calendar, arguments: {market: CN, date: "2025-01-29"}}
  - id: hk-easter # Good Friday and Easter Monday
    prompt: 2025-04-17 之后，港股的下一个交易日是哪天？
    expect:
      called: [{tool: trading_calendar}]
      any_of: ["2025-04-22", "4月22日"]
    solution:
      - {tool: trading_calendar, arguments: {market: HK, date: "2025-04-17"}}
  - id: us-good-friday # Good Friday only
    prompt: 2025-04-17 之后，美股的下一个交易日是哪天？
    expect:
      called: [{tool: trading_calendar}]
      any_of: ["2025-04-21", "4月21日"]
    solution:
      - {tool: trading_calendar, arguments: {market: US, date: "2025-04-17"}}
  - id: house-rule
    prompt: 按我们的仓位守则，单只股票最多占百分之几？
    skills:
      position-rules: |
        ---
        name: position-rules
        description: 仓位守则
        keywords: [仓位守则]
        ---
        单只股票不得超过总资产的 12.5%。
    expect:
      numbers: [{value: 12.5, within: 0}]

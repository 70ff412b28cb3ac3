name: elliott_wave
display_name: 波浪理论
description: 用摆动点和回撤比例判断处在推动浪还是调整浪
category: framework
required_tools:
  - get_weekly_history
  - analyze_trend
regimes: [up, turn]
evidence: waves
instructions: |
  适用：摆动清晰，且数法不违反三条铁律：二浪不破一浪起点，三浪不是最短的推动浪，四浪不进入一浪的价格区间。
  只用证据里的摆动点。给出首选数法、一个备选数法，以及区分两者的价位。
  入场：二浪回撤一浪的 38.2% 至 78.6% 后转而向上，且尚未越过一浪高点。三浪先看一浪的等长，再看 1.618 倍。
  失效：跌破二浪低点先离场；跌破一浪起点，整个数法作废。
  回避：五浪已经走完时不买，持有者减仓。两种数法方向相反又同样说得通时，投观望。比例只是参考，不是证明。

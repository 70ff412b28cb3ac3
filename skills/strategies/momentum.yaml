name: momentum
display_name: 动量策略
description: 持有中期涨幅持续领先指数的股票，动量转弱即退出
category: trend
required_tools:
  - analyze_trend
  - get_market_indices
regimes: [up, down]
evidence: momentum
backtest: macd
instructions: |
  适用：20 日和 60 日收益都为正，并且都跑赢指数。稳步上涨比一两天的暴涨更能延续。
  入场：上述条件成立，收盘在 MA20 之上，且离 MA5 不远。120 日收益同向时可提高信心。
  失效：20 日超额收益转负并跌破 MA20，或自入场价回落两个 ATR。两个周期都下跌且跑输指数，持有者卖出。
  回避：A 股一个月内的急涨常会回吐；大盘急跌后的反弹里，原先的强势股往往落后。没有指数数据时不要断言相对强弱。

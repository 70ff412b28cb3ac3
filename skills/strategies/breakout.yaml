name: breakout
display_name: 突破策略
description: 放量收在前期高点之上时跟进，跌回即认错
category: trend
required_tools:
  - get_daily_history
  - get_market_indices
regimes: [up, range, turn]
evidence: breakout
backtest: breakout
instructions: |
  适用：整理之后向上选择方向。此前的区间越窄、时间越长，突破越有分量。
  入场：收盘高于此前 20 日最高价，成交量达到 20 日均量的 1.5 倍。盘中刺破不算；次日回踩不破也可入场。
  目标：突破位加上原区间的高度。
  失效：收盘回到突破位下方一个 ATR，是假突破。收盘跌破此前 10 日最低价，持有者离场。
  回避：缩量突破、长上影线、离突破位已超过一个 ATR、大盘同时破位。一字涨停买不到，不要建议追。

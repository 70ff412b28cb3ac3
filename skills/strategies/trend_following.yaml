name: trend_following
display_name: 趋势跟踪
description: 顺着已经形成的中期趋势，在回踩均线时参与
category: trend
required_tools:
  - get_weekly_history
  - analyze_trend
regimes: [up, down]
evidence: trend
backtest: sma_cross
instructions: |
  适用：MA10、MA20、MA60 自上而下排列，且 MA20 仍在抬升。周线同向时更可信。
  入场：收盘守在 MA20 之上，且离 MA5 不远；缩量回踩 MA10 后收阳最好。乖离过大就等回踩。
  失效：收盘跌破 MA20 超过一个 ATR，或 MA20 下穿 MA60。持有者据此离场，不预测顶部。
  回避：均线缠绕时假信号最多，投观望。空头排列里的反弹不算新趋势，持有者应借机卖出。

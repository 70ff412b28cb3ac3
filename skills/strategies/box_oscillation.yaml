name: box_oscillation
display_name: 箱体震荡
description: 在反复验证过的区间里，靠近下沿买、靠近上沿卖
category: pattern
required_tools:
  - get_daily_history
  - get_bollinger
regimes: [range]
evidence: box
instructions: |
  适用：上下沿各被触及至少两次，箱体高度在 6% 至 30% 之间。太窄不够付费用，太宽就不是箱体。
  入场：收盘位于箱体下部四分之一，最好缩量并带下影线。
  退出：进入上部五分之一即分批卖出，不预支突破。
  失效：收盘跌破下沿，箱体作废，不要把它往下重画。放量站上上沿则属于突破，不再高抛。
  回避：箱体中部盈亏比不够；财报或重大事项前夕，区间容易被跳空打破。

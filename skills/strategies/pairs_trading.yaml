name: pairs_trading
display_name: 配对交易
description: 比较两只同类证券的价差，在本股相对过低时换入
category: statistical
required_tools:
  - search_news
  - get_fundamental
regimes: [range]
evidence: pair
pairs:
  - [600519.SH, 000858.SZ]
  - [601398.SH, 601939.SH]
  - [000333.SZ, 000651.SZ]
  - [601318.SH, 601601.SH]
instructions: |
  适用：两者日收益的相关系数不低于 0.6，价差在窗口内多次穿过均值。相关不等于协整；对手是指数时，只能当作相对强弱。
  入场：价差的 z 值不高于 -2，即本股相对便宜，且找不到基本面上的原因。z 值不低于 2 时，持有者可换出。
  退出：z 值回到 0 附近。
  失效：z 值低于 -3.5，或二十个交易日仍不收敛，说明两者的关系可能已经改变。
  回避：任何一方有重组、业绩突变或停牌。多数个人投资者难以融券，单边买入没有对冲，价差收敛时也可能两只一起跌。

name: mean_reversion
display_name: 均值回归
description: 短期超跌并且止跌之后，博取回到 20 日均线的一段
category: reversal
required_tools:
  - get_bollinger
  - search_news
regimes: [range, turn, down]
evidence: reversion
backtest: bollinger
instructions: |
  适用：价格短期偏离均值过远，而公司本身没有变坏。区间市里最有效。
  入场：近三日收盘跌出布林下轨或 RSI14 低于 30，随后收涨并回到轨内。只超跌、未止跌时不买。
  退出：到中轨即兑现，不把反弹当反转。收盘高于上轨且 RSI14 高于 70，持有者减仓。
  失效：跌破近五日低点，或十个交易日仍回不到中轨。不补仓摊低成本。
  回避：业绩暴雷、立案、退市风险引起的下跌没有均值可回；连续跌停时也卖不出去。下跌趋势中要降低信心。

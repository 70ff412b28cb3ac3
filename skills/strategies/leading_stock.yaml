name: leading_stock
display_name: 龙头战法
description: 只参与明显强于大盘、有题材和资金承接的领涨股
category: trend
required_tools:
  - search_news
  - get_market_indices
  - get_realtime_quote
regimes: [up]
evidence: leader
instructions: |
  适用：20 日涨幅领先指数 15 个百分点以上，出现过大阳线，股价贴近 60 日高点，且新闻里有仍在发酵的题材。
  证据只说明个股强度，没有板块内的排名；找不到它领涨板块的依据时，不要称它为龙头。
  入场：首次分歧后仍守住 MA5，或回踩 MA10 迅速收回。只用小仓位。
  失效：收盘跌破 MA10，或高位放出巨量却收长阴。不做第二次等待。
  回避：一字板、乖离过大、公司提示炒作风险、股东减持、大盘退潮。A 股当日买入不能卖出，要按次日跌停估计风险。

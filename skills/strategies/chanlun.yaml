name: chanlun
display_name: 缠论
description: 用分型、笔和中枢定位日线级别的买卖点
category: framework
required_tools:
  - get_weekly_history
  - get_daily_history
regimes: [up, down, range, turn]
evidence: chanlun
instructions: |
  适用：证据里至少有一个中枢。笔和中枢以证据为准，不要自己重画；这是日线的笔中枢，没有线段和次级别。
  一买：向下一笔在中枢下方创新低，而 MACD 绿柱面积小于前一个向下笔（背驰）。属于逆势，信心要低。
  二买：一买之后的回落不再创新低。三买：向上离开中枢后，回落一笔的低点仍高于中枢上沿。
  卖点：中枢上方创新高而红柱面积缩小；或跌出中枢后，反弹一笔回不到下沿（三卖）。
  失效：跌破买点所在的底分型低点；三买则是跌回中枢。
  回避：价格在中枢内部时没有买卖点。最后一笔随时可能延伸，不要当成已经结束。

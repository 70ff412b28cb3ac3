name: event_driven
display_name: 事件驱动
description: 评估公告和新闻的分量，以及股价已经反映了多少
category: event
required_tools:
  - search_news
  - search_analyst_reports
regimes: [up, down, range, turn]
evidence: event
instructions: |
  适用：近期有注明日期、来源可查的事件，如业绩预告、回购增持、重大合同、重组、解禁减持或监管处罚。
  先问三件事：是公告还是传闻，对利润的影响有多大，是否超出此前的预期。再对照异动日，看股价反映了多少。
  入场：利好已经证实且影响持续，股价反应有限，或放量上涨后守住事件日的低点。
  失效：事件被澄清、终止或不及预期；收盘跌破事件日的低点。实质利空出现时，持有者卖出。
  回避：只有传闻、消息公布前已经大涨、结果取决于一次审批。没有事件就投观望，不要为异动编造原因。

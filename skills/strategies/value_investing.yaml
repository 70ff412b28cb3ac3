name: value_investing
display_name: 价值投资
description: 以盈利质量和估值的安全边际决定去留
category: fundamental
required_tools:
  - get_fundamental
  - search_analyst_reports
regimes: [down, range]
evidence: value
instructions: |
  适用：盈利稳定、看得懂的公司，持有期以年计。先看质量，再看价格。
  质量：ROE 持续高于 10%，营收和利润没有连续下滑，经营现金流跟得上利润，负债与行业相称。
  入场：质量过关，且按保守的增长假设估值仍有折扣，分批买入。股价处在低位不等于便宜。
  失效：盈利连续两期恶化、现金流与利润背离、治理出问题，或估值已透支数年的增长。
  回避：周期股盈利顶峰时的低市盈率、靠一次性收益的利润、亏损股和 ST。银行看市净率和资产质量。缺少财务数据就投观望。

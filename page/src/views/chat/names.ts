// What the trace calls things. A skill's or an MCP server's tool keeps its own name.

const TOOLS = new Map(
  Object.entries({
    stock_quote: "查询行情",
    watchlist_manage: "自选股",
    portfolio_manage: "持仓账本",
    portfolio_import: "预览导入",
    etf_premium_analysis: "ETF溢价",
    stock_correlation: "相关性分析",
    stock_gap_analysis: "缺口分析",
    stock_liquidity: "流动性分析",
    stock_history: "历史K线",
    stock_fundamentals: "基本面",
    stock_news: "新闻与公告",
    market_overview: "大盘概览",
    search_analyst_reports: "搜索研报",
    get_macro_data: "宏观数据",
    stock_zt_pool: "涨停股池",
    stock_indicators: "技术指标",
    stock_backtest: "策略回测",
    exchange_rate: "查询汇率",
    trading_calendar: "交易日历",
    structured_memory_update: "记住",
    structured_memory_read: "查看记忆",
    memory_edit: "修改记忆",
    memory_forget: "删除记忆",
    read_memory: "读取笔记",
    write_memory: "写入笔记",
    semantic_memory_search: "搜索记忆",
    conversation_search: "搜索对话",
    message: "发送消息",
    push_target: "推送目标",
    schedule_task: "创建任务",
    list_scheduled_tasks: "查看任务",
    cancel_scheduled_task: "取消任务",
    pause_scheduled_task: "暂停任务",
    resume_scheduled_task: "恢复任务",
    run_scheduled_task: "运行任务",
    price_alert: "价格提醒",
    market_push: "市场简报",
    analyze_trend: "趋势分析",
    calculate_score: "技术评分",
    analyze_risk: "风险分析",
    calculate_position: "仓位计算",
    stock_analysis: "分析师研判",
    track_record: "历史战绩",
    investment_report: "投资报告",
    strategy_scan: "策略扫描",
    read_file: "读取文件",
    write_file: "写入文件",
    list_files: "查看文件",
    web_search: "搜索网页",
    web_fetch: "读取网页",
    todo_write: "制定计划",
    update_todo: "更新计划",
    sub_agent: "委托子助手",
    skill_stock_research: "深度研究",
    get_weather: "查询天气",
    get_current_time: "查询时间",
    read_more: "继续读取",
    find_tools: "查找工具",
  }),
);

const ANALYSTS = new Map(
  Object.entries({
    technical: "技术面",
    single: "分析师",
    intelligence: "情报",
    risk: "风控",
    decision: "决策",
    portfolio: "组合",
  }),
);

export function toolName(name: string): string {
  return TOOLS.get(name) ?? name;
}

export function analystName(step: string): string {
  return ANALYSTS.get(step) ?? step.replace(/^strategy:/, "策略 ");
}

//! What a running skill may ask of its caller's data. No request can name an owner.

use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{ToolContext, ToolError};
use xclaw_finance::Symbol;
use xclaw_finance::ledger::Asset;
use xclaw_memory::{Book, Memory, NewMemory, Refusal};
use xclaw_portfolio::ledger::{self, Holding};
use xclaw_portfolio::watchlist::{Entry, Watchlist};
use xclaw_tools::figures;

const ATTEMPTS: u32 = 20;

#[derive(Deserialize)]
#[serde(tag = "request", rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    Watchlist,
    Portfolio,
    ReadNotes,
    WriteNotes { content: String },
    AppendNotes { content: String },
    Memories,
    Search { query: String, top_k: usize },
    Remember { content: String, category: Option<String>, confidence: f64 },
    Forget { id: u64 },
}

pub(super) async fn serve(
    request: Value,
    context: Option<&ToolContext>,
) -> Result<Value, ToolError> {
    let context = context.ok_or_else(|| ToolError::new("only a tool's call has an owner"))?;
    let ToolContext { db, owner, .. } = context;
    match Request::deserialize(request).map_err(|why| ToolError::new(why.to_string()))? {
        Request::Watchlist => {
            Ok(Watchlist::load(db, owner).await?.entries().iter().map(watched).collect())
        }
        Request::Portfolio => {
            let holdings = ledger::account(db, owner).await?.holdings;
            Ok(holdings.iter().filter(|it| !it.position.shares().is_zero()).map(held).collect())
        }
        Request::ReadNotes => Ok(Book::load(db, owner).await?.notes().into()),
        Request::Memories => Ok(Book::load(db, owner).await?.memories().map(remembered).collect()),
        Request::Search { query, top_k } => {
            let book = Book::load(db, owner).await?;
            let found = book.search(&query).into_iter().take(top_k);
            Ok(found.map(|(score, it)| merged(remembered(it), json!({ "score": score }))).collect())
        }
        Request::WriteNotes { content } => {
            change(context, |book| book.set_notes(&content).map(Value::from)).await
        }
        Request::AppendNotes { content } => {
            let append = |book: &mut Book| {
                let notes = book.notes();
                let gap = if notes.is_empty() || notes.ends_with('\n') { "" } else { "\n" };
                book.set_notes(&format!("{notes}{gap}{content}")).map(Value::from)
            };
            change(context, append).await
        }
        Request::Remember { content, category, confidence } => {
            let new = NewMemory { content, category, confidence, at: db.clock().now() };
            change(context, |book| Ok(book.add(new.clone())?.id.into())).await
        }
        Request::Forget { id } => {
            change(context, |book| book.forget(id).map(|_| json!(null))).await
        }
    }
}

/// It commits at once, so that the skill reads what it wrote. A skill's call is never run twice.
async fn change(
    context: &ToolContext,
    edit: impl Fn(&mut Book) -> Result<Value, Refusal>,
) -> Result<Value, ToolError> {
    for _ in 0..ATTEMPTS {
        let mut book = Book::load(&context.db, &context.owner).await?;
        let value = edit(&mut book).map_err(|why| ToolError::new(why.to_string()))?;
        if context.db.try_commit(book.into_changes(&context.db).await?).await? {
            return Ok(value);
        }
    }
    Err(ToolError::new("记忆正被同时修改，这次没有写入。"))
}

/// Skills expect a bare code beside its market. An index keeps its exchange, or 上证指数 would be
/// taken for 平安银行.
fn security(symbol: &Symbol) -> Value {
    let code = if symbol.is_index() { symbol.to_string() } else { symbol.code().to_owned() };
    json!({ "symbol": code, "market": symbol.market(), "full_symbol": symbol })
}

fn watched(entry: &Entry) -> Value {
    let Entry { id, name, notes, added_at, .. } = entry;
    let facts = json!({ "id": id, "name": name, "notes": notes, "added_at": added_at });
    merged(security(&entry.symbol), facts)
}

fn held(holding: &Holding) -> Value {
    let Holding { asset, name, position, .. } = holding;
    let identity = match asset {
        Asset::Listed(symbol) => security(symbol),
        // A fund's code may be a stock's too.
        Asset::Unlisted { code, .. } => {
            let id = format!("otc:{code}");
            json!({ "symbol": id, "market": null, "full_symbol": id })
        }
    };
    let facts = json!({
        "name": name,
        "currency": asset.currency(),
        "shares": figures::json(Some(position.shares())),
        "avg_cost": figures::json(position.average_cost()),
        "diluted_cost": figures::json(position.diluted_cost()),
    });
    merged(identity, facts)
}

fn remembered(memory: &Memory) -> Value {
    let Memory { id, content, category, confidence, at, superseded_by, .. } = memory;
    json!({
        "id": id,
        "content": content,
        "category": category,
        "confidence": confidence,
        "updated_at": at,
        "superseded_by": superseded_by,
    })
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (object.as_object_mut(), more) {
        fields.extend(more);
    }
    object
}

//! Cuecard inside your own program, with an action of your own and no server.
//!
//!     cargo run --example custom_action

use cuecard::{Manager, api::EventRequest, make};
use serde_json::{Value, json};

#[tokio::main]
async fn main() -> Result<(), cuecard::Error> {
    let mut manager = Manager::new();
    manager.register("send_sticker", |params, context| async move {
        let sticker = params.get("sticker").and_then(Value::as_str).ok_or("name a sticker")?;
        // A real bot would call its chat platform here.
        println!("  sticker for {}: {sticker}", context.event.user_id);
        Ok(())
    })?;

    manager.add_hook(json!({
        "name": "Gifts please her",
        "event": "shop.gift",
        "actions": [{"type": "relationship_delta", "field": "affection", "delta": 15}],
    }))?;
    manager.add_hook(json!({
        "name": "Close friends",
        "event": "relationship.changed",
        "conditions": {"crosses_above": {"affection": 80}},
        "actions": [
            {"type": "send_sticker", "sticker": "hearts-{{ state.affection }}"},
            {"type": "prompt_inject", "scope": "session", "content": "Treat {{ user }} as a close friend."},
        ],
    }))?;
    manager.bus().subscribe("relationship.*", |event| println!("  on the bus: {}", json!(event.payload)));

    for gift in 1..=3 {
        println!("gift {gift}");
        let event =
            make!(EventRequest { kind: "shop.gift".into(), character_id: "mira".into(), user_id: "lin".into() });
        for injection in manager.emit(event).await?.effects.prompt {
            println!("  for the prompt: {}", injection.content);
        }
    }
    Ok(())
}

//! What to paste into each kind of client, with this server's address, the new key and a character filled in.

use crate::{chat::DEFAULT_MODEL, prelude::*};
use cuecard::api::{CharacterList, ModelList};

/// SillyTavern inserts its macros unescaped and drops the whole object if the YAML is then bad, so the names are block
/// scalars. It has no macro for a chat's id, so the first request makes one and keeps it in a variable of the chat.
const SILLYTAVERN_BODY: &str = r#"cuecard:
  character_id: |-
    {{char}}
  user_id: |-
    {{user}}
  conversation_id: "{{if !.cid}}{{.cid = {{isodate}}-{{roll::1d999999999}}}}{{/if}}{{.cid}}"
  generation_type: "{{lastGenerationType}}""#;

pub fn chooser(token: RwSignal<String>) -> AnyView {
    let (client, chosen) = (RwSignal::new("openai".to_owned()), RwSignal::new(String::new()));
    let characters = load::<CharacterList>(|| "/api/characters".into());
    let cast = Memo::new(move |_| {
        let known = characters.get().unwrap_or_default();
        known.characters.iter().map(|character| Item::new(&character.id, &character.name)).collect::<Vec<_>>()
    });
    let first = move || cast.with(|cast| cast.first().map(|item| item.value.clone()));
    let character = move || Some(chosen.get()).filter(|id| !id.is_empty()).or_else(first).unwrap_or_default();
    let models = load::<ModelList>(|| "/api/models".into());
    let model_name = move || {
        let first = models.get().and_then(|list| list.models.first().cloned());
        let name = first.map(|model| if model.id == DEFAULT_MODEL { model.model } else { model.id });
        name.filter(|name| !name.is_empty()).unwrap_or(DEFAULT_MODEL.into())
    };
    let steps = move || {
        let origin = router::origin();
        let key = Some(token.get()).filter(|token| !token.is_empty()).unwrap_or("YOUR_BOT_KEY".into());
        let steps = steps(&client.get(), &origin, &key, &character(), &model_name());
        let step = |(text, code): (&'static str, String)| view! { <div class="field">{note("label", text)}{snippet(code)}</div> };
        steps.into_iter().map(step).collect_view().into_any()
    };
    let clients = [("openai", "Python"), ("curl", "curl"), ("sillytavern", "SillyTavern"), ("openwebui", "Open WebUI")];
    let names_one = move || first().is_some() && matches!(client.get().as_str(), "openai" | "curl");
    let picker = move || {
        view! { <Picker label=tr("Character", "角色") bare=true items=cast value=Bind::new(character, move |id| chosen.set(id)) /> }
            .into_any()
    };
    view! {
        <div class="row">
            <div class="grow clients"><Segmented label=tr("Client", "客户端") value=client options=options(&clients) /></div>
            {when(names_one, picker)}
        </div>
        {dynamic(steps)}
    }
    .into_any()
}

/// Each thing to paste, after a line on where it goes. `character` is empty on a server that has none.
fn steps(client: &str, origin: &str, key: &str, character: &str, model: &str) -> Vec<(&'static str, String)> {
    let (base, hello) = (format!("{origin}/v1"), tr("Hello!", "你好！"));
    // Hooks and state work for a character that has no profile, but it cannot be named as the model.
    let (model, character) = if character.is_empty() { (model, "assistant") } else { (character, character) };
    let curl = |path: &str, body: Value| {
        let body = body.to_string().replace('\'', r"'\''");
        format!(
            "curl {origin}{path} \\\n  -H 'Authorization: Bearer {key}' \\\n  -H 'Content-Type: application/json' \\\n  -d '{body}'"
        )
    };
    match client {
        "curl" => vec![
            (
                tr("Post an event. This needs no model.", "发送一个事件，不需要模型。"),
                curl(
                    "/api/events",
                    json!({ "type": "conversation.before_receive", "character_id": character, "user_id": "alex", "payload": { "message": hello } }),
                ),
            ),
            (
                tr("Chat through the gateway", "通过网关对话"),
                curl(
                    "/v1/chat/completions",
                    json!({ "model": model, "user": "alex", "messages": [{ "role": "user", "content": hello }] }),
                ),
            ),
        ],
        "sillytavern" => vec![
            (
                tr(
                    "API Connections → Chat Completion → Custom (OpenAI-compatible) → Custom Endpoint",
                    "API 连接 → 聊天补全 → 自定义（兼容 OpenAI）→ 自定义端点",
                ),
                base,
            ),
            (
                tr(
                    "Custom API Key. For the model, choose yours and not a character: SillyTavern sends the card itself.",
                    "自定义 API 密钥。模型请选你的模型而不是角色：角色卡由 SillyTavern 自己发送。",
                ),
                key.into(),
            ),
            (
                tr(
                    "Additional Parameters → Include Body Parameters. An older version needs fixed names in place of the macros.",
                    "附加参数 → 包括主体参数。旧版本不展开宏，请改填固定的名字。",
                ),
                SILLYTAVERN_BODY.into(),
            ),
        ],
        "openwebui" => {
            let headers = json!({
                "X-Cuecard-User": "{{USER_ID}}",
                "X-Cuecard-User-Name": "{{USER_NAME}}",
                "X-Cuecard-Conversation": "{{CHAT_ID}}",
                "X-Cuecard-Message": "{{USER_MESSAGE_ID}}",
                "X-Cuecard-Task": "{{TASK}}",
            });
            vec![
                (
                    tr(
                        "Admin Settings → Connections → OpenAI → URL. Your characters appear as models.",
                        "管理员设置 → 外部连接 → OpenAI → URL。你的角色会出现在模型列表里。",
                    ),
                    base,
                ),
                (tr("Key", "密钥"), key.into()),
                (tr("Headers (version 0.10 or later)", "请求头（需要 0.10 或更新的版本）"), format!("{headers:#}")),
            ]
        }
        _ => {
            let model = json!(model);
            let code = format!(
                r#"from openai import OpenAI

client = OpenAI(
    base_url="{base}",
    api_key="{key}",
)
answer = client.chat.completions.create(
    model={model},
    messages=[{{"role": "user", "content": "{hello}"}}],
    extra_body={{"cuecard": {{"user_id": "alex", "conversation_id": "chat-1"}}}},
)
print(answer.choices[0].message.content)"#
            );
            vec![(
                tr("With the openai package. Name a character as the model.", "使用 openai 库。把角色 ID 填作模型名。"),
                code,
            )]
        }
    }
}

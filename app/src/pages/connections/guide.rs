//! Setup instructions for Telegram and for NapCat (QQ).

use crate::prelude::*;
use cuecard::api::ConnectorKind;
use wasm_bindgen::JsCast;

pub fn steps(kind: ConnectorKind, is_dialled: bool) -> AnyView {
    let napcat = tr("Run NapCat, and sign the bot's QQ account in there.", "运行 NapCat，并在其中登录机器人的 QQ 号。");
    let steps = match kind {
        ConnectorKind::Onebot if is_dialled => [
            napcat,
            tr(
                "In its network settings, add a WebSocket client with the address and the token below.",
                "在它的“网络配置”里新建一个 WebSocket 客户端，填入下面的地址和令牌。",
            ),
        ],
        ConnectorKind::Onebot => [
            napcat,
            tr(
                "In its network settings, add a WebSocket server, and enter its address and its token below.",
                "在它的“网络配置”里新建一个 WebSocket 服务器，把它的地址和令牌填到下面。",
            ),
        ],
        _ => [
            tr(
                "In Telegram, send /newbot to @BotFather, and name your bot.",
                "在 Telegram 里向 @BotFather 发送 /newbot，给机器人起个名字。",
            ),
            tr("Paste the token that it gives you below.", "把它给出的令牌粘贴到下面。"),
        ],
    };
    let last = tr(
        "Connect, write to the bot, and approve your chat here.",
        "点“连接”，给机器人发一条消息，再回到这里批准这个聊天。",
    );
    let item = |text: &'static str| view! { <li>{text}</li> };
    view! { <ol class="guide">{steps.into_iter().chain([last]).map(item).collect_view()}</ol> }.into_any()
}

/// The WebSocket address that a OneBot client connects to. `id` is reactive.
pub fn dial_address(id: impl Fn() -> String + Send + Sync + 'static) -> AnyView {
    let address = move || {
        let origin = router::origin();
        snippet(format!("{}/onebot/{}", origin.replacen("http", "ws", 1), api::encode(id().trim())))
    };
    let help = tr(
        "If NapCat runs in Docker or on another machine, replace the host with one by which it reaches this server.",
        "如果 NapCat 在 Docker 或另一台机器上，请把主机名换成它能访问到本服务器的地址。",
    );
    field(tr("Address for NapCat", "填给 NapCat 的地址"), help, false, dynamic(address))
}

/// A token that cannot be guessed. Unlike `randomUUID`, this works without HTTPS.
pub fn new_token() -> Option<String> {
    let crypto = js_sys::Reflect::get(&js_sys::global(), &"crypto".into()).ok()?;
    let fill: js_sys::Function = js_sys::Reflect::get(&crypto, &"getRandomValues".into()).ok()?.dyn_into().ok()?;
    let bytes = js_sys::Uint8Array::new_with_length(16);
    fill.call1(&crypto, &bytes).ok()?;
    Some(bytes.to_vec().iter().map(|byte| format!("{byte:02x}")).collect())
}

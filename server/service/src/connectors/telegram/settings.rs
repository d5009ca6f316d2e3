//! Checks the settings of a Telegram connector.

use crate::client;
use cuecard::api::Connector;
use cuecard::{Problem, say};

const OFFICIAL_API: &str = "https://api.telegram.org";

pub fn api_url(connector: &Connector) -> &str {
    if connector.api_url.is_empty() { OFFICIAL_API } else { &connector.api_url }
}

pub fn check(connector: &mut Connector) -> Result<(), Problem> {
    if let Some(field) =
        [("url", &connector.url), ("access_token", &connector.access_token)].iter().find(|(_, it)| !it.is_empty())
    {
        let message = say!("Telegram takes token and api_url", "Telegram 使用的是 token 和 api_url");
        return Err(Problem::new(&format!("/{}", field.0), "other_platform", message));
    }
    let url = client::base_url(api_url(connector)).ok();
    if url.is_none_or(|url| url.query().is_some() || url.path().starts_with("/bot") && url.path().contains(':')) {
        let message = say!(
            "write the server's address alone, like {OFFICIAL_API}, with no token in it",
            "请只填写服务器的地址，例如 {OFFICIAL_API}，不要带令牌"
        );
        return Err(Problem::new("/api_url", "bad_url", message));
    }
    // The token becomes part of a URL's path.
    if !connector.token.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c)) {
        let message = say!(
            "this is not a bot's token; copy just the line from BotFather that looks like 123456:ABC-def",
            "这不是机器人的令牌；请只复制 BotFather 给出的那一行，形如 123456:ABC-def"
        );
        return Err(Problem::new("/token", "bad_token", message));
    }
    Ok(())
}

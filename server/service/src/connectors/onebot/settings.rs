//! Checks the settings of a OneBot connector.

use cuecard::api::Connector;
use cuecard::{Problem, say};
use url::Url;

/// Checks the address and the token. A token that was pasted as part of the address is moved to `access_token`, which
/// the API never shows.
pub fn check(connector: &mut Connector) -> Result<(), Problem> {
    if let Some(field) =
        [("api_url", &connector.api_url), ("token", &connector.token)].iter().find(|(_, it)| !it.is_empty())
    {
        let message = say!("OneBot takes access_token and url", "OneBot 使用的是 access_token 和 url");
        return Err(Problem::new(&format!("/{}", field.0), "other_platform", message));
    }
    if !connector.url.is_empty() {
        let mut url =
            Url::parse(&connector.url).ok().filter(|url| matches!(url.scheme(), "ws" | "wss")).ok_or_else(|| {
                let message = say!(
                    "this is no WebSocket address; write it like ws://localhost:3001",
                    "这不是 WebSocket 地址，请写成 ws://localhost:3001 这样的形式"
                );
                Problem::new("/url", "bad_url", message)
            })?;
        let (tokens, others): (Vec<_>, Vec<_>) =
            url.query_pairs().into_owned().partition(|(key, _)| key == "access_token");
        if let Some((_, token)) = tokens.into_iter().next() {
            url.set_query(None);
            others.iter().for_each(|(key, value)| _ = url.query_pairs_mut().append_pair(key, value));
            connector.url = url.into();
            if connector.access_token.is_empty() {
                connector.access_token = token;
            }
        }
    }
    if connector.access_token.contains(char::is_control) {
        return Err(Problem::new("/access_token", "bad_token", say!("a token must be one line", "令牌只能有一行")));
    }
    Ok(())
}

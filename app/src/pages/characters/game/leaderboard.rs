//! The users with the highest values of one number.

use super::numbers;
use crate::{
    chat::rounded,
    pages::characters::{OpenCharacter, state_href},
    prelude::*,
};
use cuecard::{
    api::{Leaderboard, LeaderboardRow},
    catalog::RELATIONSHIP_FIELDS,
};

pub fn card(subject: OpenCharacter) -> AnyView {
    let field = RwSignal::new("affection".to_owned());
    let path = move || {
        api::url("/api/leaderboard?limit=20", &[("character_id", &subject.id.get_value()), ("field", &field.get())])
    };
    let row = move |row: &LeaderboardRow| {
        view! {
            <li>
                <span class="rank">{row.rank}</span>
                <a class="grow clip" href=state_href(&subject.id.get_value(), &row.user_id, "")>{row.user.clone()}</a>
                <b>{rounded(row.value)}</b>
            </li>
        }
    };
    let rows = move |board: &Leaderboard| match board.rows.as_slice() {
        [] => note("help", tr("Nobody has this number yet.", "还没有人有这项数值。")),
        rows => view! { <ol class="leaders">{rows.iter().map(row).collect_view()}</ol> }.into_any(),
    };
    let items = Signal::derive(move || numbers(&subject.profile.read(), RELATIONSHIP_FIELDS));
    view! {
        <Card title=tr("Leaderboard", "排行榜")>
            <Picker label=tr("Rank by", "排行依据") value=field items bare=true />
            {load::<Leaderboard>(path).view(rows)}
        </Card>
    }
    .into_any()
}

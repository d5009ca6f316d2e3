//! Commands, variables, tiers, branches, mutes, dice and leaderboards.

use crate::support::*;
use cuecard::api::{EventAnswer, Who};
use cuecard::model::{Gate, Status};
use cuecard::{Manager, make};

const ARRIVES: &str = "conversation.before_receive";

fn coins(delta: impl Into<Value>) -> Value {
    json!({"type": "var_add", "name": "coins", "delta": delta.into()})
}

fn branch(conditions: Value, then: &[Value], otherwise: &[Value]) -> Value {
    json!({"type": "if", "conditions": conditions, "then": then, "else": otherwise})
}

fn with_character(fields: Value, hooks: impl IntoIterator<Item = Value>) -> Manager {
    let manager = manager(hooks);
    manager.set_character(with(json!({"id": "mira"}), fields)).unwrap();
    manager
}

async fn tell(manager: &Manager, message: &str) -> EventAnswer {
    emit(manager, json!({"payload": {"message": message}})).await
}

#[tokio::test]
async fn a_command_and_a_pattern_hand_over_their_parts_as_text() {
    let manager = manager([
        json!({"conditions": {"command": ["gift", "送"], "expr": "args | length < 3"}, "actions": [say("{{ args | join('+') }}")]}),
        json!({"conditions": {"any": [{"message_matches": "^bet (.+?)(!)?$"}]}, "actions": [say("{{ match[1] }}|{{ match[2] }}")]}),
    ]);
    for (message, expected) in [
        ("/GIFT@bot Rose {{ 9 }}", &[][..]),
        ("＃送　玫瑰 {{9}}", &["玫瑰+{{9}}"]),
        ("bet all", &["all|"]),
        ("gifted", &[]),
    ] {
        assert_eq!(tell(&manager, message).await.effects.messages, expected, "{message}");
    }
}

#[tokio::test]
async fn a_declared_variable_starts_is_bounded_and_is_capped_like_a_built_in_value() {
    let variables = json!({"coins": {"initial": 35, "min": 0, "max": 100, "daily_gain_cap": 20}});
    let set = json!({"type": "var_set", "name": "coins", "value": "{{ payload.to }}"});
    let manager = with_character(
        json!({"variables": variables}),
        [json!({"actions": [coins("{{ message }}")]}), json!({"event": "set", "actions": [set]})],
    );
    assert_eq!(manager.state(&who()).vars["coins"], 35);
    for (delta, expected) in [("15", 50), ("15", 55), ("-80", 0), ("1", 0)] {
        assert_eq!(tell(&manager, delta).await.state.vars["coins"], expected, "{delta}");
    }
    for (to, expected, status) in
        [(json!("500"), 100, Status::Success), (json!("many"), 100, Status::Failed), (json!(null), 35, Status::Success)]
    {
        let answer = emit(&manager, json!({"type": "set", "payload": {"to": to}})).await;
        assert_eq!((&answer.state.vars["coins"], statuses(&answer)), (&json!(expected), vec![status]), "{to}");
    }
}

#[test]
fn variables_and_tiers_that_cannot_work_are_refused_at_their_place() {
    for (fields, path) in [
        (json!({"variables": {"coins": {"min": 5, "max": 1}}}), "/variables/coins/max"),
        (json!({"variables": {"coins": {"min": 0, "initial": -1}}}), "/variables/coins/initial"),
        (json!({"variables": {"coins": {"decay": {"per_day": 1}}}}), "/variables/coins/decay/baseline"),
        (json!({"tiers": {"afection": [{"from": 0, "name": "A"}]}}), "/tiers/afection"),
        (json!({"tiers": {"trust": [{"from": 0, "name": "A"}, {"from": 0, "name": "B"}]}}), "/tiers/trust/1/from"),
        (json!({"tiers": {"trust": [{"from": 0, "name": " "}]}}), "/tiers/trust/0/name"),
        (json!({"tiers": {"trust": [{"from": 101, "name": "A"}]}}), "/tiers/trust/0/from"),
    ] {
        assert_eq!(Manager::new().set_character(fields).unwrap_err().problems[0].path, path);
    }
}

#[tokio::test]
async fn one_jump_over_several_tiers_is_one_event() {
    let tiers = json!({"vars.coins": [{"from": 100, "name": "Rich"}, {"from": 1, "name": "Poor"}, {"from": 50, "name": "Fine"}]});
    let announce = say(
        "{{ payload.field }} {{ payload.old }}>{{ payload.new }} {{ 'up' if payload.rising else 'down' }} {{ tier.coins }}",
    );
    let manager = with_character(
        json!({"tiers": tiers}),
        [
            json!({"actions": [coins("{{ message }}")]}),
            json!({"event": "tier.changed", "actions": [announce]}),
            json!({"event": "tier.changed", "conditions": {"tier_is": {"coins": "rich"}}, "actions": [say("!")]}),
        ],
    );
    for (delta, expected) in [
        ("1", &["vars.coins >Poor up Poor"][..]),
        ("48", &[]),
        ("51", &["vars.coins Poor>Rich up Rich", "!"]),
        ("-0.5", &["vars.coins Rich>Fine down Fine"]),
    ] {
        assert_eq!(tell(&manager, delta).await.effects.messages, expected, "{delta}");
    }
}

#[test]
fn conditions_on_variables_take_a_missing_one_as_nothing() {
    let context = json!({"vars": {"coins": 10, "route": "sea", "met": true, "id": "12345678901234567890"}});
    for (conditions, holds) in [
        (json!({"var_gte": {"coins": 10, "gems": 0}}), true),
        (json!({"var_gte": {"coins": 10, "gems": 1}}), false),
        (json!({"var_lte": {"vars.coins": "10"}}), true),
        (json!({"var_lte": {"route": 1}}), false),
        (json!({"var_is": {"coins": "10", "route": "sea", "met": "true", "gems": 0, "left": false}}), true),
        (json!({"var_is": {"route": "Sea"}}), false),
        (json!({"var_is": {"id": "12345678901234567891"}}), false),
    ] {
        let answer = manager([json!({"conditions": conditions})]).test(event(json!({"context": context}))).unwrap();
        assert_eq!(answer.logs.len(), usize::from(holds), "{conditions}");
    }
}

#[tokio::test]
async fn a_branch_sees_the_run_so_far_and_a_retry_stays_in_it() {
    let fails = json!({"type": "workflow", "workflow_id": "missing"});
    let buy = branch(
        json!({"var_gte": {"coins": 10}, "expr": "price == 10"}),
        &[coins("{{ -price }}"), say("sold"), fails],
        &[say("poor")],
    );
    let actions = [json!({"type": "let", "name": "price", "value": "{{ 5 * 2 }}"}), coins(12), buy];
    let answer = ping(&manager([json!({"actions": actions, "max_retries": 2})])).await;
    assert_eq!((&answer.effects.messages[..], &answer.state.vars["coins"]), (&["sold".to_owned()][..], &json!(2)));
    let log = &answer.logs[0];
    assert_eq!(
        (log.status, log.error.as_str()),
        (Status::Partial, "action 2.then.2: there is no workflow \"missing\"")
    );
    assert_eq!(log.results.iter().map(|result| &result.value).collect::<Vec<_>>(), [&json!(10), &json!(true)]);
    assert_eq!(log.results[1].conditions[0].actual, json!({"coins": 12}));
}

#[test]
fn a_mistake_inside_a_branch_is_named_by_its_place() {
    let nested = (0..9).fold(say("deep"), |inner, _| branch(json!({}), &[inner], &[]));
    for (fields, path) in [
        (
            json!({"actions": [branch(json!({"var_gtee": {"a": 1}}), &[], &[])]}),
            "/actions/0/conditions/var_gtee".into(),
        ),
        (
            json!({"actions": [branch(json!({"var_gte": {"a": "x"}}), &[], &[])]}),
            "/actions/0/conditions/var_gte/a".into(),
        ),
        (
            json!({"when_spent": [branch(json!({}), &[], &[json!({"type": "mute"})])]}),
            "/when_spent/0/else/0/seconds".into(),
        ),
        (json!({"actions": [{"type": "delay", "until": "soon"}]}), "/actions/0/until".into()),
        (json!({"actions": [{"type": "leaderboard", "name": "top", "field": "energy"}]}), "/actions/0/field".into()),
        (json!({"actions": [nested]}), format!("/actions/0{}", "/then/0".repeat(8))),
    ] {
        assert_eq!(Manager::new().add_hook(hook(fields)).unwrap_err().problems[0].path, path);
    }
}

#[tokio::test]
async fn when_spent_runs_in_place_of_the_actions_and_knows_the_wait() {
    for (limit, shortest, longest) in
        [(json!({"cooldown_s": 600}), 590, 600), (json!({"daily_limit": 1}), 1, 25 * 3600)]
    {
        let manager = manager([with(
            json!({"when_spent": [say("{{ wait_s }}")], "permissions": {"deny_channels": ["qq"]}}),
            limit,
        )]);
        assert_eq!(ping(&manager).await.effects.messages, ["hi"]);
        let again = ping(&manager).await;
        assert!(
            (shortest..=longest).contains(&again.effects.messages[0].parse().unwrap()) && again.logs[0].spent,
            "{again:?}"
        );
        assert_eq!(statuses(&emit(&manager, json!({"payload": {"channel": "qq"}})).await), [Status::Denied]);
    }
    let once =
        manager([json!({"trigger_mode": "once_per_user", "cooldown_s": 5, "when_spent": [say("[{{ wait_s }}]")]})]);
    assert_eq!([ping(&once).await.effects.messages, ping(&once).await.effects.messages], [["hi"], ["[]"]]);
}

#[tokio::test]
async fn stop_ends_one_event_and_a_mute_ends_one_users_messages() {
    let sulk = [json!({"type": "stop"}), json!({"type": "mute", "seconds": 600, "reply": "No, {{ user }}."}), warm(-1)];
    let manager = manager([
        json!({"event": ARRIVES, "priority": 1, "conditions": {"message_contains": "idiot"}, "actions": sulk}),
        json!({"event": ARRIVES}),
        json!({"event": "relationship.changed", "actions": [say("ouch")]}),
    ]);
    let request = |user: &str| event(json!({"type": ARRIVES, "user_id": user, "payload": {"message": "idiot"}}));
    let gates =
        || manager.test(request("lin")).unwrap().trace.unwrap().iter().map(|trace| trace.gate).collect::<Vec<_>>();
    assert_eq!(gates(), [Gate::Fired, Gate::Stopped, Gate::Fired]);
    assert_eq!(manager.emit(request("lin")).await.unwrap().effects.messages, ["ouch"]);
    assert_eq!(gates(), [Gate::Muted, Gate::Muted]);
    let muted = manager.emit(request("lin")).await.unwrap();
    assert_eq!((muted.effects.blocked.unwrap().reply.as_str(), muted.logs.len()), ("No, lin.", 0));
    assert!(manager.emit(request("bo")).await.unwrap().effects.blocked.is_none());
}

#[tokio::test]
async fn dice_reach_both_ends_and_each_rolls_for_itself() {
    let many = say("{% for _ in range(200) %}{{ random(1, '3') }}{{ pick(['a', 'b']) }}{% endfor %}");
    let rolls = ping(&manager([json!({"actions": [many, many]})])).await.effects.messages;
    assert_eq!(rolls[0].chars().collect::<std::collections::BTreeSet<_>>(), "123ab".chars().collect());
    assert_ne!(rolls[0], rolls[1]);
    for text in [
        "{{ random(1) }}",
        "{{ random(1.2, 1.8) }}",
        "{{ random('x', 2) }}",
        "{{ pick([]) }}",
        "{{ pick('ab') }}",
        "{{ days_since('soon') }}",
    ] {
        assert_eq!(statuses(&ping(&manager([json!({"actions": [say(text)]})])).await), [Status::Failed], "{text}");
    }
}

#[tokio::test]
async fn dates_are_those_of_the_hooks_time_zone() {
    let text = "{{ now.date }} {{ now.time }} {{ now.hour }} {{ now.weekday }} {{ days_since(now.date) }}{{ days_since(vars.never) }}";
    let answer = ping(&manager([json!({"timezone": "Pacific/Kiritimati", "actions": [say(text)]})])).await;
    let local = answer.event.created_at + chrono::TimeDelta::hours(14);
    assert_eq!(answer.effects.messages, [local.format("%F %R %-H %a 0").to_string().to_lowercase()]);
}

#[tokio::test]
async fn a_leaderboard_counts_the_runs_own_change_and_keeps_to_its_group() {
    let top = json!({"type": "leaderboard", "name": "top", "field": "affection", "limit": 3});
    let show = say("{% for row in top %}{{ row.rank }}:{{ row.user }}={{ row.value }} {% endfor %}");
    let manager = manager([json!({"actions": [warm(25), top, show]})]);
    for (user, affection) in [("ada", 90), ("bo", 75), ("cy", 60)] {
        manager.set_state(
            &make!(Who { character_id: "mira".into(), user_id: user.into() }),
            &serde_json::from_value(json!({"affection": affection})).unwrap(),
        );
    }
    emit(&manager, json!({"type": "hello", "user_id": "cy", "group_id": "club", "payload": {"user_name": "Cyril"}}))
        .await;
    assert_eq!(ping(&manager).await.effects.messages, ["1:ada=90 2:bo=75 2:lin=75 "]);
    assert_eq!(manager.test(event(json!({"group_id": "club"}))).unwrap().effects.messages, ["1:lin=100 2:Cyril=60 "]);
}

#[tokio::test]
async fn what_the_first_release_stored_under_the_new_names_changes_nothing() {
    let hooks = [
        hook(json!({"id": "was unknown", "conditions": {"any": [{"var_lte": {"coins": 5}}]}})),
        hook(json!({"id": "own keys", "when_spent": "ask Lin", "cron_per": 7})),
    ];
    let manager = Manager::new();
    manager.restore(serde_json::from_value(json!({"hooks": hooks})).unwrap());
    assert_eq!(ping(&manager).await.logs.iter().map(|log| &log.hook_id).collect::<Vec<_>>(), ["own keys"]);
    assert_eq!(
        manager.hook("own keys").unwrap().extra,
        *json!({"when_spent": "ask Lin", "cron_per": 7}).as_object().unwrap()
    );
    assert_eq!(manager.hook("was unknown").unwrap().extra["new_condition"], "var_lte");
}

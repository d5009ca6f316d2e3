use super::{Candidate, Query, Vector, choose, rank};
use crate::api::ChatMessage;
use crate::model::{Memory, Time};
use chrono::TimeDelta;

const NOW: Time = Time::UNIX_EPOCH;

fn memory(content: &str) -> Memory {
    make!(Memory { content: content.into(), created_at: NOW })
}

fn candidates(memories: &[Memory]) -> Vec<Candidate> {
    memories.iter().map(|memory| Candidate::new(memory, None)).collect()
}

fn order(query: &Query, candidates: &[Candidate]) -> Vec<usize> {
    rank(query, &candidates.iter().collect::<Vec<_>>(), NOW, 100).iter().map(|ranked| ranked.place).collect()
}

/// The last of `memories`, which is the oldest and so loses every tie, must come first.
#[track_caller]
fn check(message: &str, history: &[&str], memories: &[&str]) {
    let line = |content: &&str| make!(ChatMessage { role: "user".into(), content: content.to_string() });
    let query = Query::new(message, &history.iter().map(line).collect::<Vec<_>>());
    let memories: Vec<Memory> = memories.iter().copied().map(memory).collect();
    assert_eq!(order(&query, &candidates(&memories))[0], memories.len() - 1);
}

#[test]
fn words_are_compared_whole_by_their_stems() {
    check("Do you like art?", &[], &["Ada threw a party.", "Ada has a smart dog.", "Ada teaches ＡＲＴ."]);
    check("How is the painting going?", &[], &["Ada is in the choir.", "Ada paints."]);
    check("Где кошка?", &[], &["Ада любит чай.", "Кошка спит."]);
}

#[test]
fn chinese_is_compared_by_pairs_and_characters() {
    check("上海好玩吗", &[], &["小林在海上钓过鱼", "小林在上海住过"]);
    check("我的猫呢", &[], &["我的家在成都", "小林养猫"]);
    check("那台iPhone坏了", &[], &["小林骑车上班", "小林买了iPhone"]);
}

#[test]
fn earlier_lines_count_but_less_than_the_message() {
    check("Should I?", &["My violin needs strings"], &["Ada keeps bees.", "Ada plays violin."]);
    check("And the bees?", &["My violin needs strings"], &["Ada plays violin.", "Ada keeps bees."]);
}

#[test]
fn importance_and_then_age_decide_between_equals_but_not_against_a_match() {
    let older = Memory { created_at: NOW - TimeDelta::days(90), ..memory("Ada avoids olives.") };
    let vital = Memory { importance: 1.0, content: "Ada avoids nuts.".into(), ..older.clone() };
    let all = candidates(&[older, memory("Ada avoids celery."), vital]);
    assert_eq!(order(&Query::new("What do I avoid?", &[]), &all), [2, 1, 0]);
    assert_eq!(order(&Query::new("Olives?", &[]), &all)[0], 0);
}

#[test]
fn pinned_memories_are_always_chosen_and_leave_room_for_others() {
    for (pinned, total) in [(0, 8), (2, 8), (10, 14)] {
        let tea = (0..20).map(|number| memory(&format!("Ada drank tea {number}.")));
        let vows = (0..pinned).map(|_| Memory { pinned: true, ..memory("A vow.") });
        let all = candidates(&tea.chain(vows).collect::<Vec<_>>());
        let chosen = choose(&Query::new("tea", &[]), &all.iter().collect::<Vec<_>>(), NOW);
        assert_eq!((chosen.iter().filter(|ranked| ranked.place >= 20).count(), chosen.len()), (pinned, total));
    }
}

#[test]
fn meaning_finds_what_words_miss_and_a_memory_without_a_vector_keeps_its_words() {
    let with = |content, numbers: &[f32]| Candidate::new(&memory(content), Vector::new(numbers));
    let all = [with("Ada rows.", &[0.0, 1.0]), with("Ada has a beagle.", &[1.0, 0.1]), with("Ada met a vet.", &[])];
    let query = |message, numbers: &[f32]| Query { vector: Vector::new(numbers), ..Query::new(message, &[]) };
    assert_eq!(order(&query("Pet advice?", &[1.0, 0.0]), &all), [1, 0, 2]);
    assert_eq!(order(&query("Which vet?", &[1.0, 0.0]), &all), [1, 2, 0]);
    assert_eq!(order(&query("Pet advice?", &[1.0, 0.0, 0.0]), &all), [0, 1, 2]);
}

#[test]
fn a_vector_keeps_its_direction_when_stored() {
    let vector = Vector::new(&[0.5, -1.0, 0.0]).unwrap();
    assert_eq!(vector.to_text(), "QIEA");
    assert_eq!(Vector::from_text("QIEA"), Some(vector));
    assert_eq!([Vector::new(&[0.0]), Vector::new(&[1.0, f32::NAN]), Vector::from_text("")], [None, None, None]);
}

//! What every write can count on, whatever its table.

use crate::tables::{records, versions};
use crate::{Error, Location, Store};
use chrono::TimeDelta;
use cuecard::model::Time;
use futures::future::join_all;
use tempfile::TempDir;

const NOW: Time = Time::UNIX_EPOCH;

async fn open(folder: &TempDir) -> Store {
    Store::open(Location::File(folder.path().join("cuecard.db"))).await.unwrap()
}

fn keep(number: usize) -> crate::Statement {
    records::set(&number.to_string(), NOW + TimeDelta::days(1), &number)
}

async fn is_kept(store: &Store, number: usize) -> bool {
    store.read(records::get::<usize>(&number.to_string(), NOW)).await.unwrap().is_some()
}

#[tokio::test]
async fn a_bad_write_fails_whole_and_alone() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder).await;
    let is_bad = |number: usize| number % 10 == 3;
    let write = |number| {
        let bad = is_bad(number).then(|| sql!("INSERT INTO nowhere VALUES (1)"));
        store.write((keep(number), bad))
    };
    for (number, outcome) in join_all((0..100).map(write)).await.into_iter().enumerate() {
        assert_eq!(matches!(outcome, Err(Error::Refused(_))), is_bad(number), "{outcome:?}");
        assert_eq!(is_kept(&store, number).await, !is_bad(number));
    }
}

#[tokio::test]
async fn of_two_commits_on_one_version_the_second_conflicts() {
    let folder = TempDir::new().unwrap();
    let (here, there) = (open(&folder).await, open(&folder).await);
    let loaded = here.load(versions::of(&["mira/lin".into(), "mira/bo".into()])).await.unwrap();
    here.write((loaded[0].guard(), keep(1))).await.unwrap();
    assert!(matches!(there.write((keep(2), loaded[0].guard())).await, Err(Error::Conflict)));
    there.write((loaded[1].guard(), keep(3))).await.unwrap();
    assert_eq!([is_kept(&here, 1).await, is_kept(&here, 2).await, is_kept(&here, 3).await], [true, false, true]);
}

#[tokio::test]
async fn a_snapshot_does_not_see_later_writes() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder).await;
    store.write(keep(1)).await.unwrap();
    let snapshot = store.snapshot().await.unwrap();
    store.write(keep(2)).await.unwrap();
    let seen = snapshot.read((records::get::<usize>("1", NOW), records::get::<usize>("2", NOW))).await.unwrap();
    assert_eq!(seen, (Some(1), None));
}

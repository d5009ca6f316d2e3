//! How a running connector is doing. Each change is stored with its lease, so that every node can show it.

use cuecard::Problem;
use cuecard::api::ConnectorStatus;
use cuecard_store::tables::connector_leases::Health;
use tokio::sync::watch;

#[derive(Default)]
pub struct Status(watch::Sender<Health>);

impl Status {
    pub fn watch(&self) -> watch::Receiver<Health> {
        self.0.subscribe()
    }

    pub fn is_connected(&self) -> bool {
        self.0.borrow().status == ConnectorStatus::Connected
    }

    pub fn connected(&self) {
        self.change(|health| (health.status, health.error) = (ConnectorStatus::Connected, None));
    }

    pub fn connecting(&self) {
        self.change(|health| (health.status, health.error) = (ConnectorStatus::Connecting, None));
    }

    /// Sets the error, and returns whether the status has changed.
    pub fn failing(&self, error: Problem) -> bool {
        self.change(|health| (health.status, health.error) = (ConnectorStatus::Error, Some(error)))
    }

    pub fn set_account(&self, account: String) {
        self.change(|health| health.account = account);
    }

    /// Shows a notice, in place of any other with the same code.
    pub fn show_notice(&self, notice: Problem) {
        self.change(|health| match health.notices.iter_mut().find(|shown| shown.code == notice.code) {
            Some(shown) => *shown = notice,
            None => health.notices.push(notice),
        });
    }

    pub fn hide_notice(&self, code: &str) {
        self.change(|health| health.notices.retain(|shown| shown.code != code));
    }

    fn change(&self, change: impl FnOnce(&mut Health)) -> bool {
        self.0.send_if_modified(|health| {
            let before = health.clone();
            change(health);
            *health != before
        })
    }
}

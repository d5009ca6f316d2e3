//! A form's labelled controls.

use super::Form;
use crate::prelude::*;

impl Form {
    pub fn line(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <TextInput label=self.label(path, label) help value=self.text(path) /> }.into_any()
    }

    pub fn area(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <TextArea label=self.label(path, label) help value=self.text(path) /> }.into_any()
    }

    pub fn amount(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <NumberInput label=self.label(path, label) help value=self.number(path) /> }.into_any()
    }

    pub fn switch(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <Toggle label help value=self.flag(path) /> }.into_any()
    }

    pub fn tags(self, path: &str, label: &str, help: &str) -> AnyView {
        view! { <Tags label=self.label(path, label) help value=self.list(path) /> }.into_any()
    }

    pub fn select(self, path: &str, label: &str, help: &str, options: Vec<(String, String)>) -> AnyView {
        view! { <Select label=self.label(path, label) help options value=self.text(path) /> }.into_any()
    }

    pub fn slider(self, path: &str, label: &str, max: f64, unset: f64) -> AnyView {
        let number = self.number(path);
        let value = Bind::new(move || number.get().unwrap_or(unset), move |n: f64| number.set(Some(n.clamp(0.0, max))));
        view! { <Slider label=self.label(path, label) value max /> }.into_any()
    }

    /// A number from 0 to 1, as a percentage.
    pub fn chance(self, path: &str, label: &str, unset: f64) -> AnyView {
        let number = self.number(path);
        let value = Bind::new(move || number.get().unwrap_or(unset), move |n: f64| number.set(Some(n)));
        view! { <Percentage label=self.label(path, label) value /> }.into_any()
    }
}

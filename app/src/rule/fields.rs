//! Draws a draft's parameters as labelled controls, each with its problems below it.

use super::{Draft, asking, child, control, inserts, text, textual};
use crate::prelude::*;
use cuecard::{
    Problem,
    catalog::{Param, ValueKind},
};

/// The first key of `path` below `parent`; empty for the parent itself.
fn key_below<'a>(path: &'a str, parent: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(parent)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/')?.split('/').next() }
}

impl Draft {
    /// A parameter's control, with its problems below it.
    pub fn field(self, path: &str, param: &'static Param, bare: bool) -> AnyView {
        let hint = text(&param.default_value());
        let (label, help) = (param.label.get(lang()), param.help.get(lang()));
        let (value, here) = (self.param(path, param), path.to_owned());
        let drawn = if param.computable {
            let plain = move || control::hinted(label, "", &hint, param.kind, value, true);
            field(label, help, bare, asking::computable(self, path, param, plain))
        } else if matches!(param.kind, ValueKind::Template | ValueKind::Moment) {
            let named = Signal::derive(move || inserts::named_before(self, &here));
            field(label, help, bare, control::template(label, textual(value), named))
        } else if param.kind == ValueKind::Secret {
            let place = child(path, param.key);
            let is_missing = move || self.found.read().warnings.iter().any(|warning| warning.path == place);
            field(label, help, bare, control::secret(label, value, Signal::derive(is_missing)))
        } else {
            control::hinted(label, help, &hint, param.kind, value, bare)
        };
        self.around(path, param, drawn)
    }

    pub fn around(self, path: &str, param: &'static Param, control: AnyView) -> AnyView {
        let problems = self.problems(path, move |key| param.spellings().any(|spelling| spelling == key));
        let wide = matches!(
            param.kind,
            ValueKind::Template
                | ValueKind::Moment
                | ValueKind::Json
                | ValueKind::Amounts(_)
                | ValueKind::Url
                | ValueKind::Secret
                | ValueKind::Cron
        );
        let class = match param.computable {
            true => "param roomy",
            false if wide => "param wide",
            false => "param",
        };
        view! { <div class=class>{control}{problems}</div> }.into_any()
    }

    /// A fold of rarely used parameters, each with its object's path. It opens if one is set or has a problem.
    pub fn folded(self, label: &'static str, params: Vec<(String, &'static Param)>) -> AnyView {
        if params.is_empty() {
            return ().into_any();
        }
        let open = RwSignal::new(params.iter().any(|(path, param)| self.is_set(path, param)));
        let places: Vec<String> = params.iter().map(|(path, param)| child(path, param.key)).collect();
        Effect::new(move || {
            let inside = |problem: &Problem| places.iter().any(|place| key_below(&problem.path, place).is_some());
            if self.found.read().problems.iter().any(inside) {
                open.set(true);
            }
        });
        fold(label, open, move || {
            let fields = params.iter().map(|(path, param)| self.field(path, param, false)).collect_view();
            view! { <div class="params">{fields}</div> }.into_any()
        })
    }

    /// The problems and warnings below `path`, for each next key that `takes` accepts.
    pub fn problems(self, path: &str, takes: impl Fn(&str) -> bool + Send + Sync + 'static) -> AnyView {
        self.listed(path.into(), Box::new(takes))
    }

    fn listed(self, path: String, takes: Box<dyn Fn(&str) -> bool + Send + Sync>) -> AnyView {
        let here = Memo::new(move |_| {
            let mut found = self.found.get();
            let keep = |problem: &Problem| key_below(&problem.path, &path).is_some_and(&takes);
            found.problems.retain(keep);
            found.warnings.retain(keep);
            found
        });
        dynamic(move || {
            let found = here.get();
            [problem_list("bad", &found.problems), problem_list("warn", &found.warnings)].into_any()
        })
    }
}

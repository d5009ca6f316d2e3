//! The Workflows page: named lists of actions that hooks can run.

use crate::{
    prelude::*,
    rule::{self, Editor, Names, WORKFLOW, sentence, text},
};

pub fn list() -> AnyView {
    let (workflows, names) = (load::<Value>(|| "/api/workflows".into()).live(), Names::load());
    let rows = move |list: &Value| {
        let keyed = |workflow: Value| Row::new(workflow.to_string(), move || row(workflow.clone(), names));
        list["workflows"].as_array().into_iter().flatten().cloned().map(keyed).collect()
    };
    let empty = || {
        let text = tr(
            "Write steps once, with waits between them if you like, and run them from any hook.",
            "把步骤写一次，中间可以等待，任何钩子都能运行它。",
        );
        view! { <Empty icon=icons::FLOW title=tr("No workflows yet", "还没有工作流") text /> }.into_any()
    };
    view! {
        <Header title=tr("Workflows", "工作流") text=tr("Lists of actions that hooks can share.", "可供多个钩子共用的一组动作。")>
            <a class="button primary" href="/workflows/new">{icon(icons::PLUS)}{tr("New workflow", "新建工作流")}</a>
        </Header>
        <div class="card">{workflows.list(rows, empty)}</div>
    }
    .into_any()
}

fn row(workflow: Value, names: Names) -> AnyView {
    let (name, href, to_delete) = (text(&workflow["name"]), WORKFLOW.page(&workflow), workflow.clone());
    view! {
        <article class="rule" aria-label=name.clone()>
            <a class="grow" href=href>
                <strong class="clip">{name.clone()}</strong>
                <p class="sentence">{dynamic(move || sentence::show(&sentence::workflow(&workflow, names)))}</p>
            </a>
            <div class="tools">
                <Button class="ghost square danger" icon=icons::TRASH label=tr("Delete", "删除") on_click=move || WORKFLOW.delete(&to_delete) />
            </div>
        </article>
    }
    .into_any()
}

pub fn page(id: String) -> AnyView {
    WORKFLOW.edit(
        &id,
        || json!({ "name": "", "steps": [] }),
        |editor| view! { <div class="stack narrow">{editor.head(().into_any())}{editor.body(form)}</div> }.into_any(),
    )
}

fn form(editor: Editor) -> AnyView {
    let note = rule::control(
        tr("Note", "备注"),
        "",
        cuecard::catalog::ValueKind::Line,
        editor.draft.bind("/description"),
        false,
    );
    view! {
        <div class="steps">
            {rule::step("then", tr("Steps", "步骤"), rule::actions(editor.draft, "/steps", Signal::default()))}
            {rule::step("more", tr("About", "说明"), note)}
        </div>
    }
    .into_any()
}

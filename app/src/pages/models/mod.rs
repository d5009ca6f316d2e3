//! The Models page: the providers that Cuecard calls, what each is used for, and what the calls cost.

mod editor;
mod row;
mod spending;

use crate::{
    chat::DEFAULT_MODEL,
    form::{Form, items, once_loaded, words},
    prelude::*,
};
use cuecard::{Problem, api::ModelTest};
use gloo_net::http::Method;

const SETTINGS: &str = "/api/settings";

/// What came of a model's latest test.
#[derive(Clone, PartialEq)]
enum TestStatus {
    Waiting,
    Worked(String),
    Failed(String),
}

/// What the parts of the page share.
#[derive(Clone, Copy)]
struct Models {
    list: Load<Value>,
    settings: Load<Value>,
    ids: Memo<Vec<String>>,
    /// The model that was last tested, and how it went.
    last_test: RwSignal<Option<(String, TestStatus)>>,
    /// The model that was last saved, and what the server had to say about it.
    warnings: RwSignal<(String, Vec<Problem>)>,
}

fn model_path(id: &str) -> String {
    format!("/api/models/{}", api::encode(id))
}

impl Models {
    fn new() -> Self {
        let list = load::<Value>(|| "/api/models".into());
        let ids = Memo::new(move |_| {
            items(&list.get().unwrap_or_default()["models"]).iter().map(|model| words(&model["id"])).collect()
        });
        Self {
            list,
            settings: load(|| SETTINGS.into()),
            ids,
            last_test: RwSignal::new(None),
            warnings: RwSignal::default(),
        }
    }

    /// The stored model with this id, or null. Reactive.
    fn find(self, id: &str) -> Value {
        let list = self.list.get().unwrap_or_default();
        items(&list["models"]).iter().find(|model| model["id"] == id).cloned().unwrap_or_default()
    }

    /// The id that a setting holds. Reactive.
    fn setting(self, key: &str) -> String {
        words(&self.settings.get().unwrap_or_default()["settings"][key])
    }

    /// The options for choosing any model other than `except`. `none` labels the empty option. Reactive.
    fn choices(self, none: &str, except: &str) -> Vec<(String, String)> {
        let others = self.ids.get().into_iter().filter(|id| id != except).map(|id| (id.clone(), id));
        options(&[("", none)]).into_iter().chain(others).collect()
    }

    /// Shows a model that was just saved, and tests it.
    async fn saved(self, answer: &Value) {
        let id = words(&answer["model"]["id"]);
        self.warnings.set((id.clone(), api::read(&answer["warnings"])));
        self.list.fetch().await;
        reload_all();
        self.test(id);
    }

    fn test(self, id: String) {
        let waiting = Some((id.clone(), TestStatus::Waiting));
        self.last_test.set(waiting.clone());
        spawn(async move {
            let answer = api::post(&(model_path(&id) + "/test"), &json!({})).await;
            let last_test = match answer.map(|answer| api::read::<ModelTest>(&answer)) {
                Ok(ModelTest { error: Some(problem), .. }) => TestStatus::Failed(capital(problem.text(lang()))),
                Ok(ModelTest { latency_ms, reply, .. }) => {
                    let reply = cuecard::text::clip(reply.trim(), 80);
                    TestStatus::Worked(trf!(
                        "It answered in {latency_ms} ms: “{reply}”",
                        "模型在 {latency_ms} 毫秒内回答：“{reply}”"
                    ))
                }
                Err(failure) => TestStatus::Failed(failure.text()),
            };
            if self.last_test.get_untracked() == waiting {
                self.last_test.set(Some((id, last_test)));
            }
            refresh();
        });
    }
}

pub fn page() -> AnyView {
    let (models, section) = (Models::new(), router::query("tab"));
    let adding = RwSignal::new(false);
    let add = move || {
        router::set_query(&[("tab", "")]);
        adding.set(true);
        focus(".new-model input");
    };
    let text = tr(
        "Any OpenAI-compatible server. Chats and the gateway use these; hooks work without one.",
        "任何兼容 OpenAI 的服务都可以。聊天和网关会用到它们；没有模型，钩子也照常运行。",
    );
    // The forms are hidden and not removed, so that a half-filled one outlasts a look at the usage.
    let is_usage = move || section.get() == "usage";
    view! {
        <Header title=tr("Models", "模型") text>
            <Button class="primary" icon=icons::PLUS label=tr("Add a model", "添加模型") on_click=add />
        </Header>
        {tabs("tab", &[("", tr("Models", "模型")), ("usage", tr("Usage", "用量"))])}
        <div class="models" hidden=is_usage>{once_loaded(models.list, move || setup(models, adding))}</div>
        {when(is_usage, move || spending::view(models.settings))}
    }
    .into_any()
}

fn setup(models: Models, adding: RwSignal<bool>) -> AnyView {
    let any = move || models.ids.with(|ids| !ids.is_empty());
    let rows = move |_: &Value| {
        models.ids.get().into_iter().map(|id| Row::new(id.clone(), move || row::view(models, id.clone()))).collect()
    };
    let list = move || view! { <div class="card">{models.list.list(rows, || ().into_any())}</div> }.into_any();
    view! {
        <div class="stack">{editor::new_model(models, adding)}{when(any, list)}</div>
        {when(any, move || uses(models))}
    }
    .into_any()
}

/// The card that chooses the helper model and the embedding model.
fn uses(models: Models) -> AnyView {
    let form = Form::of(models.settings, "settings");
    let save = move || {
        spawn(async move {
            if form.save(Method::PUT, SETTINGS, "settings").await.is_some() {
                notify(tr("Saved", "已保存"));
                reload_all();
            }
        });
    };
    let fields = move || {
        let helpers = models.choices(tr("The default model", "默认模型"), DEFAULT_MODEL);
        let helper = tr(
            "Answers Cuecard's own questions, such as who speaks next in a group. A small, cheap one will do.",
            "回答 Cuecard 自己的问题，比如群聊里该谁发言。小而便宜的模型就够了。",
        );
        let embedders = models.choices(tr("None", "不使用"), "");
        let embedder = tr(
            "Recalls memories by their meaning, and serves the clients that ask the gateway for embeddings.",
            "用于按语义回想记忆；客户端向网关请求向量时也用它。",
        );
        [
            form.select("/helper_model_id", tr("Helper model", "辅助模型"), helper, helpers),
            form.select("/embedding_model_id", tr("Embedding model", "向量模型"), embedder, embedders),
        ]
        .into_any()
    };
    let fields = move || {
        models.ids.track();
        untrack(fields)
    };
    view! {
        <Card title=tr("Other uses", "其他用途")>
            {once_loaded(models.settings, move || (dynamic(fields), form.buttons(tr("Save", "保存"), save.into())).into_any())}
        </Card>
    }
    .into_any()
}

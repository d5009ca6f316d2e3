//! Modal dialogs, on the browser's own `<dialog>`, which traps the focus and gives it back.

use super::*;
use crate::tab::tab;

/// The children are drawn afresh each time it opens. End them with `<footer>` for a row of buttons.
#[component]
pub fn Dialog(
    #[prop(into)] title: Signal<String>,
    #[prop(into)] open: Bind<bool>,
    /// `wide`, or `drawer` for a panel at the side.
    #[prop(optional)]
    class: &'static str,
    children: ChildrenFn,
) -> AnyView {
    let node = NodeRef::<leptos::html::Dialog>::new();
    Effect::new(move || match (node.get(), open.get()) {
        (Some(dialog), true) if !dialog.open() => request_animation_frame(move || {
            if untrack(|| open.get()) {
                _ = dialog.show_modal();
            }
        }),
        (Some(dialog), false) => dialog.close(),
        _ => {}
    });
    let content = move || {
        view! {
            <div class="dialog-body">{children()}</div>
            <header>
                <h2>{move || title.get()}</h2>
                <Button class="ghost square" icon=icons::CLOSE label=tr("Close", "关闭") on_click=move || open.set(false) />
            </header>
        }
        .into_any()
    };
    let cancel = move |event: leptos::ev::Event| {
        // A file chooser's cancel event bubbles up to here too.
        if event.target() == event.current_target() {
            open.set(false);
        }
    };
    view! { <dialog class=class node_ref=node aria-label=move || title.get() on:cancel=cancel>{when(move || open.get(), content)}</dialog> }
        .into_any()
}

/// Where [`crate::tab::confirm`] asks.
pub fn questions() -> AnyView {
    let question = tab().question;
    let answer =
        move |yes: bool| _ = question.try_update(Option::take).flatten().map(|asked| asked.answer.unbounded_send(yes));
    let title = Signal::derive(move || question.get().map(|asked| asked.title).unwrap_or_default());
    view! {
        <Dialog title open=Bind::new(move || question.with(Option::is_some), answer)>
            {question.get().map(|asked| view! {
                {note("muted", asked.text)}
                <footer>
                    <Button label=tr("Cancel", "取消") on_click=move || answer(false) />
                    <Button class="primary danger" label=asked.action on_click=move || answer(true) />
                </footer>
            })}
        </Dialog>
    }
    .into_any()
}

//! Edits a character's alternate greetings.

use crate::{form::Form, prelude::*};

pub fn alternates(form: Form) -> AnyView {
    let all = form.list("/alternate_greetings");
    let count = Memo::new(move |_| all.get().len());
    let greeting = move |index: usize| {
        let number = index + 1;
        let remove = move || {
            all.set(all.get().into_iter().enumerate().filter(|(at, _)| *at != index).map(|(_, text)| text).collect())
        };
        view! {
            <div class="row greeting">
                <div class="grow">
                    {form.area(&format!("/alternate_greetings/{index}"), &trf!("Alternate greeting {number}", "备选开场白 {number}"), "")}
                </div>
                <Button class="ghost square small" icon=icons::CLOSE label=trf!("Remove greeting {number}", "移除开场白 {number}") on_click=remove />
            </div>
        }
    };
    let add = move || all.set([all.get(), vec![String::new()]].concat());
    view! {
        {dynamic(move || {
            let count = count.get();
            untrack(|| (0..count).map(greeting).collect_view().into_any())
        })}
        <div class="row"><Button class="ghost small" icon=icons::PLUS label=tr("Add a greeting", "添加备选开场白") on_click=add /></div>
    }
    .into_any()
}

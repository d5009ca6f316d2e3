//! A small SVG chart of bars or of a stepped line. Pointing at it, or the arrow keys, read out a point.

use super::*;
use leptos::ev::KeyboardEvent;

#[derive(Clone, Default, PartialEq)]
pub struct Point {
    pub value: f64,
    /// For bars: the part of the value drawn in the colour of failure.
    pub bad: f64,
    /// Its place on the axis, such as a time.
    pub tick: String,
    /// What the point is, in words.
    pub label: String,
}

/// Points are evenly spaced, from 0 at the bottom to `max` at the top.
#[component]
pub fn Chart(#[prop(into)] label: String, points: Vec<Point>, max: f64, #[prop(optional)] line: bool) -> AnyView {
    let (count, max) = (points.len().max(1), max.max(f64::MIN_POSITIVE));
    let y = move |value: f64| number(100.0 - (value / max).clamp(0.0, 1.0) * 100.0);
    let trace = |part: &dyn Fn(usize, &Point) -> String| {
        points.iter().enumerate().map(|(x, point)| part(x, point)).collect::<String>()
    };
    let bar = |x: usize, value: f64| format!("M{x}.14 100V{}h.72V100z", y(value));
    let paths = if line {
        let steps = trace(&|x, point| {
            format!("{}{}", if x == 0 { "M0.5 ".into() } else { format!("H{x}.5V") }, y(point.value))
        });
        [("line", steps), ("dots", trace(&|x, point| format!("M{x}.5 {}h0", y(point.value))))]
    } else {
        [("bars", trace(&|x, point| bar(x, point.value))), ("bars bad", trace(&|x, point| bar(x, point.bad)))]
    };
    let mut ticks: Vec<String> =
        [0, count / 2, count - 1].iter().filter_map(|&at| Some(points.get(at)?.tick.clone())).collect();
    ticks.dedup();
    let active = RwSignal::new(None::<usize>);
    let readout =
        move || active.get().and_then(|at| points.get(at)).map(|point| format!("{} · {}", point.tick, point.label));
    let plot = NodeRef::<leptos::html::Div>::new();
    let point_at = move |event: leptos::ev::MouseEvent| {
        if let Some(area) = plot.get().map(|plot| plot.get_bounding_client_rect()) {
            let share = (f64::from(event.client_x()) - area.left()) / area.width();
            active.set(Some(((share * count as f64) as usize).min(count - 1)));
        }
    };
    let on_key = move |key: KeyboardEvent| match key.key().as_str() {
        "ArrowLeft" => active.set(Some(active.get().unwrap_or(count).saturating_sub(1))),
        "ArrowRight" => active.set(Some(active.get().map_or(0, |at| at + 1).min(count - 1))),
        _ => {}
    };
    view! {
        <figure class="chart">
            <figcaption aria-live="polite">{readout}</figcaption>
            <div class="scale" aria-hidden="true"><span>{number(max)}</span><span>{number(max / 2.0)}</span><span>"0"</span></div>
            <div class="plot" role="img" aria-label=label tabindex="0" node_ref=plot on:mousemove=point_at
                on:mouseleave=move |_| active.set(None) on:keydown=on_key>
                <svg viewBox=format!("0 0 {count} 100") preserveAspectRatio="none">
                    <path class="cursor" d=move || active.get().map(|x| format!("M{x} 0h1V100h-1z")) />
                    <path class="rules" d=format!("M0 0H{count}M0 50H{count}M0 100H{count}") />
                    {paths.into_iter().map(|(class, d)| view! { <path class=class d=d /> }).collect_view()}
                </svg>
            </div>
            <div class="ticks" aria-hidden="true">{ticks.into_iter().map(|tick| view! { <span>{tick}</span> }).collect_view()}</div>
        </figure>
    }
    .into_any()
}

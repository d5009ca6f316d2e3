//! Line icons, each one SVG path on a 24-unit grid.

use leptos::prelude::*;

pub type Icon = &'static str;

pub fn icon(path: Icon) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=path /></svg> }.into_any()
}

pub const ACTIVITY: Icon = "M3 12h4l3-7 4 14 3-7h4";
pub const ALERT: Icon = "M12 4 2.5 20h19zM12 10v4m0 3v.01";
pub const BATTERY: Icon = "M3 7h16v10H3zm18.5 3.5v3M6.5 10v4";
pub const BELL: Icon = "M5 17h14l-1.5-3v-4a5.5 5.5 0 0 0-11 0v4zm5 3.5h4";
pub const BELL_OFF: Icon = "M5 17h14l-1.5-3v-4a5.5 5.5 0 0 0-11 0v4zm5 3.5h4M4 4l16 16";
pub const BOLT: Icon = "M13 3 5 14h6l-1 7 9-11h-7z";
pub const BOOK: Icon = "M12 7c-2-2-5-2-9-2v13c4 0 7 0 9 2 2-2 5-2 9-2V5c-4 0-7 0-9 2v13";
pub const CHAT: Icon = "M4 5h16v11h-9l-4 4v-4H4z";
pub const CHECK: Icon = "m5 12.5 4.5 4.5L19 7";
pub const CHIP: Icon = "M6 6h12v12H6zm4 4h4v4h-4zM9.5 3v3m5-3v3m-5 12v3m5-3v3M3 9.5h3m-3 5h3m12-5h3m-3 5h3";
pub const CLOSE: Icon = "m6 6 12 12M18 6 6 18";
pub const COPY: Icon = "M9 9h11v11H9zM5 15H4V4h11v1";
pub const DIE: Icon = "M4 4h16v16H4zm4.5 4.3v.4m3.5 3.1v.4m3.5 3.1v.4m0-7.4v.4m-7 6.6v.4";
pub const DOWN: Icon = "m7 10 5 5 5-5";
pub const DOWNLOAD: Icon = "M12 4v11m-4-4 4 4 4-4M5 19h14";
pub const EDIT: Icon = "m4 20 1-5L16 4l4 4L9 19zM13 7l4 4";
pub const EXIT: Icon = "M10 4H5v16h5m0-8h10m-4-4 4 4-4 4";
pub const FLOW: Icon = "M4 4h7v6H4zm9 10h7v6h-7zM7.5 10v7H13";
pub const GRID: Icon = "M4 4h7v9H4zm11 0h5v5h-5zM4 17h7v3H4zm11-4h5v7h-5z";
pub const GRIP: Icon = "M9 6v.5m6-.5v.5M9 12v.5m6-.5v.5M9 18v.5m6-.5v.5";
pub const HEART: Icon = "M12 20l-7.2-7.3A4.7 4.7 0 0 1 12 6.8a4.7 4.7 0 0 1 7.2 5.9z";
pub const HISTORY: Icon = "M4 12a8 8 0 1 0 2.5-5.8L4 9m0-5v5h5m3-1v4.5l3 1.5";
pub const KEY: Icon = "M11 13a4.2 4.2 0 1 0 0 .01L20 4m-3 3 3 3";
pub const LEFT: Icon = "m14 7-5 5 5 5";
pub const MASK: Icon = "M5 4c4 1.5 10 1.5 14 0v8c0 5-3 8.5-7 8.5S5 17 5 12zm3.5 6H10m4 0h1.5M9 14.5c1.5 2 4.5 2 6 0";
pub const MOON: Icon = "M20 14A8.3 8.3 0 1 1 10 4a7 7 0 0 0 10 10z";
pub const PAUSE: Icon = "M8 5v14m8-14v14";
pub const PEOPLE: Icon = "M9 4.5a3.5 3.5 0 1 0 .01 0M3 20c0-7 12-7 12 0m1-15c3 1 3 5 0 6m2 4c2 1 3 2.5 3 5";
pub const PIN: Icon = "M12 16v5M8 3h8l-1 7 3 4v2H6v-2l3-4z";
pub const PLAY: Icon = "M7 5v14l12-7z";
pub const PLUG: Icon = "M9 3v4m6-4v4M6 7h12v4a6 6 0 0 1-12 0zm6 10v4";
pub const PLUS: Icon = "M12 5v14M5 12h14";
pub const REFRESH: Icon = "M20 12a8 8 0 1 1-2.5-5.8L20 9m0-5v5h-5";
pub const RIGHT: Icon = "m10 7 5 5-5 5";
pub const SCREEN: Icon = "M3 5h18v11H3zm5 15h8m-4-4v4";
pub const SEARCH: Icon = "M11 4.5a6.5 6.5 0 1 0 .01 0M16 16l4 4";
pub const SEND: Icon = "M12 19V5m-6 6 6-6 6 6";
pub const SLIDERS: Icon = "M4 7h9m4 0h3m-3-3v6M4 17h3m4 0h9M7 14v6";
pub const SPARK: Icon = "m12 3 2.3 6.7L21 12l-6.7 2.3L12 21l-2.3-6.7L3 12l6.7-2.3z";
pub const STEP: Icon = "M6 5v14l9-7zm12 0v14";
pub const SUN: Icon =
    "M12 8a4 4 0 1 0 .01 0M12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.3 1.3m11.4 11.4L19 19M5 19l1.3-1.3M17.7 6.3 19 5";
pub const TRASH: Icon = "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13";
pub const UPLOAD: Icon = "M12 15V4M8 8l4-4 4 4M5 19h14";

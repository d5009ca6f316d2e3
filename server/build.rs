//! Tells the server where the admin's files are. cargo-leptos leaves them in `target/site`; a release build with plain
//! cargo, as in `cargo install`, makes them here.

use std::{env, error::Error, path::PathBuf};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "build-admin")]
    let built = admin::build(&root)?;
    #[cfg(not(feature = "build-admin"))]
    let built = None;
    let site = built.unwrap_or(root.join("target/site"));
    println!("cargo::rustc-env=CUECARD_SITE={}", site.display());
    Ok(())
}

#[cfg(feature = "build-admin")]
mod admin {
    use super::Outcome;
    use std::path::{Path, PathBuf};
    use std::{env, fs, process::Command};

    const TARGET: &str = "wasm32-unknown-unknown";

    pub fn build(root: &Path) -> Outcome<Option<PathBuf>> {
        if env::var("PROFILE")? != "release" {
            return Ok(None);
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let (site, pkg) = (out.join("site"), out.join("site/pkg"));
        fs::create_dir_all(&pkg)?;
        let libraries =
            Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
        let libraries = String::from_utf8(libraries.stdout)?;
        let watched = ["src", "app", "frontend", "content", "style", "public"].map(|folder| root.join(folder));
        for folder in watched.iter().chain([&PathBuf::from(libraries.trim())]) {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
        if !Path::new(libraries.trim()).is_dir() {
            println!("cargo::warning=building without the admin; to get it, run `rustup target add {TARGET}` first");
            return Ok(Some(site));
        }

        // Both halves must agree on this flag, or the pages would not hydrate.
        let flags = if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg=erase_components" } else { "" };
        let compiled = Command::new(env::var("CARGO")?)
            .args(["build", "--lib", "-p", "cuecard-frontend", "--profile", "wasm-release", "--target", TARGET])
            .arg("--target-dir")
            .arg(out.join("front"))
            .env("CARGO_ENCODED_RUSTFLAGS", flags)
            .current_dir(root)
            .status()?;
        if !compiled.success() {
            return Err("the admin's WASM did not compile; --no-default-features builds without it".into());
        }
        let wasm = out.join("front").join(TARGET).join("wasm-release/cuecard_frontend.wasm");
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(wasm).out_name("cuecard").web(true)?.remove_name_section(true).generate(&pkg)?;
        fs::rename(pkg.join("cuecard_bg.wasm"), pkg.join("cuecard.wasm"))?;

        for entry in fs::read_dir(root.join("public"))? {
            let entry = entry?;
            fs::copy(entry.path(), site.join(entry.file_name()))?;
        }
        // `main.css` only imports the other sheets, each by a name in quotes.
        let (style, main) = (root.join("style"), fs::read_to_string(root.join("style/main.css"))?);
        let sheets = main.split('"').skip(1).step_by(2).map(|name| fs::read_to_string(style.join(name)));
        fs::write(pkg.join("cuecard.css"), sheets.collect::<Result<String, _>>()?)?;
        Ok(Some(site))
    }
}

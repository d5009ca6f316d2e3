//! Builds the admin's files and tells the server where they are. cargo-leptos builds them itself, in `target/site`.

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
    use std::io::{self, Write};
    use std::path::{Path, PathBuf};
    use std::{env, fs, process::Command};

    const TARGET: &str = "wasm32-unknown-unknown";
    const SOURCES: [&str; 6] = ["src", "app", "frontend", "content", "style", "public"];
    /// Older releases of wasm-opt make a bundle that dies on load.
    const OLDEST_WASM_OPT: u32 = 121;

    /// A release build has the admin. A debug build has it with `CUECARD_ADMIN=1`, and is quicker without.
    pub fn build(root: &Path) -> Outcome<Option<PathBuf>> {
        println!("cargo::rerun-if-env-changed=CUECARD_ADMIN");
        let is_release = env::var("PROFILE")? == "release";
        if !is_release && env::var_os("CUECARD_ADMIN").is_none() {
            return Ok(None);
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let (site, pkg) = (out.join("site"), out.join("site/pkg"));
        fs::create_dir_all(&pkg)?;

        let libraries = wasm_libraries()?;
        for folder in SOURCES.map(|folder| root.join(folder)).iter().chain([&libraries]) {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
        if !libraries.is_dir() {
            println!("cargo::warning=building without the admin; to get it, run `rustup target add {TARGET}` first");
            return Ok(Some(site));
        }

        let compiled = compile(root, &out, is_release)?;
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(compiled).out_name("cuecard").web(true)?.remove_name_section(true).generate(&pkg)?;
        fs::rename(pkg.join("cuecard_bg.wasm"), pkg.join("cuecard.wasm"))?;
        fs::write(pkg.join("cuecard.css"), style_sheet(&root.join("style"))?)?;
        for entry in fs::read_dir(root.join("public"))? {
            let entry = entry?;
            fs::copy(entry.path(), site.join(entry.file_name()))?;
        }
        if is_release {
            shrink(&pkg.join("cuecard.wasm"))?;
            for name in ["cuecard.wasm", "cuecard.js", "cuecard.css"] {
                compress(&pkg.join(name))?;
            }
        }
        Ok(Some(site))
    }

    /// The folder where the compiler looks for WebAssembly's standard library.
    fn wasm_libraries() -> Outcome<PathBuf> {
        let answer =
            Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
        Ok(String::from_utf8(answer.stdout)?.trim().into())
    }

    fn compile(root: &Path, out: &Path, is_release: bool) -> Outcome<PathBuf> {
        // `out` is `target/PROFILE/build/PACKAGE-HASH/out`, and its hash changes with every dependency of the server.
        let front = out.ancestors().nth(4).unwrap_or(out).join("front");
        let (profile, folder) = if is_release { ("wasm-release", "wasm-release") } else { ("dev", "debug") };
        // Both halves must agree on this flag, or the pages would not hydrate.
        let is_erased = env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some();
        let compiled = Command::new(env::var("CARGO")?)
            .args(["build", "--lib", "-p", "cuecard-frontend", "--profile", profile, "--target", TARGET])
            .arg("--target-dir")
            .arg(&front)
            .env("CARGO_ENCODED_RUSTFLAGS", if is_erased { "--cfg\x1ferase_components" } else { "" })
            .current_dir(root)
            .status()?;
        if !compiled.success() {
            return Err("the admin's WASM did not compile; --no-default-features builds without it".into());
        }
        Ok(front.join(TARGET).join(folder).join("cuecard_frontend.wasm"))
    }

    /// `main.css` only imports the other sheets, each by a name in quotes.
    fn style_sheet(style: &Path) -> io::Result<String> {
        let main = fs::read_to_string(style.join("main.css"))?;
        main.split('"').skip(1).step_by(2).map(|name| fs::read_to_string(style.join(name))).collect()
    }

    fn shrink(wasm: &Path) -> Outcome {
        let version = Command::new("wasm-opt").arg("--version").output().map(|answer| answer.stdout);
        let version = String::from_utf8(version.unwrap_or_default())?;
        if version.split_whitespace().find_map(|word| word.parse().ok()) < Some(OLDEST_WASM_OPT) {
            println!("cargo::warning=the admin would be smaller with wasm-opt {OLDEST_WASM_OPT} or newer on PATH");
            return Ok(());
        }
        let shrunk = Command::new("wasm-opt").arg("-Oz").arg(wasm).arg("-o").arg(wasm).status()?;
        if shrunk.success() { Ok(()) } else { Err("wasm-opt failed on the admin's WASM".into()) }
    }

    /// Leaves `FILE.br` and `FILE.gz` beside the file.
    fn compress(file: &Path) -> Outcome {
        let plain = fs::read(file)?;
        let mut packed = fs::File::create(file.with_added_extension("br"))?;
        brotli::BrotliCompress(&mut plain.as_slice(), &mut packed, &Default::default())?;

        let packed = fs::File::create(file.with_added_extension("gz"))?;
        let mut encoder = flate2::write::GzEncoder::new(packed, flate2::Compression::best());
        encoder.write_all(&plain)?;
        encoder.finish()?;
        Ok(())
    }
}

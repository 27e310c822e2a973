//! A tour of the example project. `screenshots/make` runs it to redraw the pictures.

use std::path::{Path, PathBuf};

use super::*;

struct Camera {
    ui: Ui,
    directory: Option<PathBuf>,
    suffix: String,
}

impl Camera {
    fn take(&mut self, name: &str) {
        let mut picture = String::new();
        // A frame ends by hiding the cursor.
        self.ui.until("a finished frame", |output| {
            picture = svg::svg(output.terminal.screen());
            output.raw.ends_with(b"\x1b[?25l") && !output.lines().iter().any(|line| line.contains("  …  "))
        });
        if let Some(directory) = &self.directory {
            std::fs::write(directory.join(format!("{name}{}.svg", self.suffix)), picture).unwrap();
        }
    }
}

fn tour(
    project: &Project,
    theme: &str,
    (columns, rows): (u16, u16),
    directory: Option<&Path>,
    suffix: String,
) {
    let ui = Ui::start(cmtune(project, &["--theme", theme]), columns, rows);
    let mut camera = Camera { ui, directory: directory.map(Path::to_owned), suffix };

    camera
        .ui
        .find("build tools")
        .escape()
        .keys(" ")
        .shows("OFF → forced ON")
        .shows("f…PRISM_BUILD_SAMPLES=OFF");
    camera.take("options");
    camera.ui.keys("f").shows("2 edits…predicted").find("prism_drivers").escape().keys(ENTER);
    camera.ui.click("[x] OpenCL").shows("3 edits…predicted").keys("k").shows("-1 target");
    camera.take("checklist");
    camera.ui.keys("\r5").shows("Targets lost");
    camera.take("changes");
    camera.ui.keys("4").shows("libprism.so").shows("- objects of");
    camera.take("exports");
    camera.ui.keys("uuu2").lacks("edit…predicted").find("codec").escape().shows("✗ SYSTEM");
    camera.take("dependencies");
    camera.ui.keys("3").find("prism").escape().keys(RIGHT).shows("▾ prism ");
    camera.take("targets");
    camera.ui.keys(ENTER).keys(RIGHT).shows("used by").shows("edge at");
    camera.take("graph");
    camera.ui.escape().keys("1p").shows("With ").shows("changes ");
    camera.take("presets");
    camera.ui.escape().keys("b").shows("Linking…sample-count").shows("Building…%");
    camera.take("build");
    camera.ui.keys(CTRL_C).shows("Cancelled").keys("Bclean\r").shows("✓ Built clean");
}

#[test]
fn the_example_shows_every_part_of_the_screen() {
    // The build stops at one file, so that there is time for its picture.
    let project =
        Project::new("//- ../launcher\n#!/bin/sh\ncase \"$*\" in *info.c) sleep 600;; esac\nexec \"$@\"\n");
    Run::of(project.command("cp").arg("-R").arg(repository().join("examples/prism/.")).arg(&project.source))
        .ok();
    let launcher = format!("-DCMAKE_C_COMPILER_LAUNCHER:INTERNAL={}/launcher", project.root.display());
    project.configure(&["-DCMAKE_BUILD_TYPE=Release", &launcher]).ok();

    let directory = |variable| std::env::var_os(variable).map(PathBuf::from);
    tour(&project, "dark", (124, 32), directory("SCREENSHOTS").as_deref(), String::new());
    if let Some(variants) = directory("SCREENSHOT_VARIANTS") {
        for theme in ["dark", "light", "high-contrast", "terminal", "mono"] {
            tour(&project, theme, (80, 24), Some(&variants), format!("-{theme}"));
        }
    }
}

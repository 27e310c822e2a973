//! Themes, ASCII mode and the user's keys.

use vt100::Color;

use super::*;

const SETTINGS: &str = "../home/config/cmtune/settings.toml";

fn ground(output: &Output) -> Color {
    output.terminal.screen().cell(1, 79).unwrap().bgcolor()
}

#[test]
fn a_theme_of_the_users_is_previewed_live_and_remembered() {
    let project = configured(OPTIONS);
    project.write(
        "../home/config/cmtune/themes/sea.toml",
        "inherits = 'dark'\n[styles]\ntext = 'white on #001133'",
    );
    project.write(SETTINGS, "# Mine\ntheme = 'light' # for now\n");
    let is_sea = |output: &Output| ground(output) == Color::Rgb(0, 0x11, 0x33);
    let mut ui = Ui::open(&project, &[]);
    ui.keys("TG").until("the theme", is_sea).escape().until("the old theme", |output| !is_sea(output));
    ui.keys("TG\rq").exits(0);
    assert_eq!(
        std::fs::read_to_string(project.source.join(SETTINGS)).unwrap(),
        "# Mine\ntheme = \"sea\" # for now\n"
    );
    Ui::open(&project, &[]).until("the theme", is_sea);
}

#[test]
fn no_color_and_ascii_leave_every_meaning() {
    let project = configured(OPTIONS);
    let mut command = cmtune(&project, &["--ascii", "-DSHOP_CART=OFF", "-DSHOP_GREETING=grüß"]);
    command.env("NO_COLOR", "1");
    let mut ui = Ui::start(command, 80, 24);
    ui.shows("! SHOP_CART…OFF > forced ON").shows("* SHOP_GREETING");
    let screen = ui.0.output().terminal.screen().clone();
    let cells = (0..24)
        .flat_map(|row| (0..80).map(move |column| (row, column)))
        .map(|(row, column)| screen.cell(row, column).unwrap());
    assert!(cells.clone().all(|cell| cell.fgcolor() == Color::Default && cell.bgcolor() == Color::Default));
    assert!(cells.clone().any(vt100::Cell::inverse));
    ui.keys("3").shows("checkout").keys("?").shows("Help");
    assert!(ui.0.output().raw.is_ascii());
}

#[test]
fn rebound_keys_reach_dispatch_footer_and_help() {
    let project = configured(OPTIONS);
    project.write(SETTINGS, "\u{feff}[keys]\r\nsearch = ['ctrl-s', 'f3']\r\nquit = 'Q'\r\n");
    let mut ui = Ui::open(&project, &[]);
    ui.shows("ctrl-s search…Q quit").keys("?").shows("ctrl-s f3…Search").escape();
    ui.keys("q\x13size\r").shows("/ size").keys("Q").exits(0);
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let project = configured(OPTIONS);
    project.write(SETTINGS, "[keys]\nserach = 's'\n");
    Ui(Driver::start(cmtune(&project, &[]), 200, 24)).exits(2).shows("settings.toml…did you mean `search`");
}

//! Sharing the terminal: sizes, signals, suspension and what must never be printed.

use bstr::ByteSlice;

use super::*;

#[test]
fn without_a_terminal_it_names_the_subcommands() {
    configured(OPTIONS).cmtune(&[]).exits(2).says("cmtune list").says("cmtune apply");
}

#[test]
fn signals_restore_the_terminal_and_print_the_staged_edits() {
    let project = configured(OPTIONS);
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        let mut ui = Ui::open(&project, &["-DSHOP_GREETING=a b"]);
        assert!(ui.signal(signal).ends().signal().is_some());
        ui.shows("not written: -DSHOP_GREETING='a b'");
    }
}

#[test]
fn ctrl_z_hands_the_terminal_to_the_shell_until_fg() {
    let project = configured(OPTIONS);
    let mut shell = command(&project, "sh");
    shell.args(["-mc", "\"$0\" build; echo stopped; read line; fg", CMTUNE]);
    let mut ui = Ui::start(shell, 80, 24);
    ui.keys("\x1a").shows("stopped").assert_restored();
    ui.keys(ENTER).shows("SHOP_CART").find("checkout").keys(" ").shows("1 edit").keys("qy").exits(0);
}

#[test]
fn every_tab_and_window_survives_any_size() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &["-DSHOP_CART=OFF"]);
    let mut random = fastrand::Rng::with_seed(3);
    for keys in
        ["1", "2", "3t\r", "4", "5", "6", "1/cards\r\r", "1/size\r ", "i", "?", "p", "F", "T", "B", "q"]
    {
        ui.keys(keys);
        let sizes = [
            (1, 1),
            (200, 6),
            (5, 60),
            (random.u16(2..60), random.u16(2..24)),
            (random.u16(38..130), random.u16(6..14)),
        ];
        for (columns, rows) in sizes {
            let drawn = ui.0.output().raw.len();
            ui.resize(columns, rows).until("a frame", |output| output.raw.len() > drawn);
        }
        ui.resize(80, 24).shows("cmtune…shop").escape();
    }
    ui.keys("1").escape().resize(40, 12).shows("SHOP_SIZE…small");
}

#[test]
fn a_window_that_shrinks_and_grows_back_unseen_is_drawn_again() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &[]);
    ui.shows("SHOP_SIZE…small");
    let mut output = ui.0.output();
    let screen = output.terminal.screen_mut();
    let (rows, columns) = screen.size();
    screen.set_size(2.try_into().unwrap(), 2.try_into().unwrap());
    screen.set_size(rows, columns);
    drop(output);
    ui.signal(libc::SIGWINCH).shows("SHOP_SIZE…small");
}

#[test]
fn long_names_are_shown_in_full_at_80_columns() {
    let start = "P_A_VERY_LONG_NAME_THAT_DIFFERS_FROM_ITS_SIBLING_ONLY_AT_THE_END";
    let project = configured(&format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\noption({start}_1 \"\" ON)\noption({start}_2 \"\" OFF)"
    ));
    Ui::open(&project, &[]).shows(&format!("{start}_1…ON")).shows(&format!("{start}_2…OFF"));
}

#[test]
fn control_characters_are_spelled_out() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        string(ASCII 27 escape)
        string(ASCII 7 bell)
        set(P_TEXT "${escape}]0;value${bell}" CACHE STRING "${escape}]0;help${bell}")
        message(WARNING "${escape}]0;message${bell}")
        "#,
    );
    let mut ui = Ui::open(&project, &[]);
    ui.find("p_text").shows(r"\u{1b}]0;value").shows(r"\u{1b}]0;help").keys("i").shows("esc cancel").escape();
    ui.keys("F").shows(r"\u{1b}]0;message").escape().keys("c").shows("✓ Configured").keys("q").exits(0);
    let raw = ui.0.output().raw.clone();
    assert!(!raw.contains_str("\x1b]") && !raw.contains(&7));
}

#[test]
fn random_keys_never_end_it() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &["--no-mouse"]);
    let mut random = fastrand::Rng::with_seed(11);
    let mut keys: Vec<String> =
        "jkz/nN iLadrxuUfp12345ltmFoJKT?yWA<>[]=;é\r\t".chars().map(String::from).collect();
    keys.extend([DOWN, LEFT, RIGHT, "\x1b[27u", "\x1b[27u", "\x1b[F", "\x1b[5~"].map(String::from));
    for _ in 0..30 {
        let drawn = ui.0.output().raw.len();
        let burst: String = (0..20).map(|_| keys[random.usize(..keys.len())].as_str()).collect();
        ui.keys(&burst).keys("\x0c").until("a frame", |output| output.raw.len() > drawn);
    }
    ui.escape().escape().escape().escape().keys("?").shows("Help");
}

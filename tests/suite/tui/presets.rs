//! Picking, stacking and saving presets.

use super::*;

#[test]
fn presets_are_previewed_stacked_and_taken() {
    let project = configured(OPTIONS);
    project.write(
        ".cmtune/presets/kiosk.toml",
        "format = 1\ndescription = 'No payments'\n[options]\nSHOP_CHECKOUT = false",
    );
    project.write(".cmtune/presets/mall.toml", "format = 1\n[options]\nSHOP_SIZE = 'large'");
    let mut ui = Ui::open(&project, &[]);
    ui.keys("p").shows("kiosk…No payments").shows("-1 target").lacks("1 edit");
    ui.keys(" j \r").shows("cmtune…kiosk + mall").shows("SHOP_SIZE…large").keys("g").exits(0);
    assert_eq!(
        [project.cached("SHOP_CHECKOUT").unwrap(), project.cached("SHOP_SIZE").unwrap()],
        ["OFF", "large"]
    );
}

#[test]
fn a_saved_preset_gives_another_directory_the_same_settings() {
    let project = Project::new(OPTIONS);
    project.configure(&["-DSHOP_SIZE=large"]).ok();
    let mut ui = Ui::open(&project, &["-DSHOP_CHECKOUT=OFF"]);
    ui.keys("s").shows("SHOP_SIZE…large").keys("\rmine\r").shows("✓ Saved").keys("qy").exits(0);
    std::fs::remove_dir_all(&project.build).unwrap();
    project.cmtune(&["apply", "--preset", "mine"]).ok();
    assert_eq!(
        [project.cached("SHOP_CHECKOUT").unwrap(), project.cached("SHOP_SIZE").unwrap()],
        ["OFF", "large"]
    );
}

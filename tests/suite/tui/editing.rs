//! Editors of each kind, findings and their fixes, and what reaches the cache.

use super::*;

#[test]
fn each_kind_is_edited_with_ccmakes_keys_and_written() {
    let project = configured(OPTIONS);
    project.write("catalogue one/items.txt", "");
    let mut ui = Ui::open(&project, &[]);
    ui.find("checkout").keys(ENTER).shows("* SHOP_CHECKOUT…OFF");
    ui.find("size").keys(ENTER).shows("* SHOP_SIZE…medium").keys(LEFT).keys(LEFT).shows("* SHOP_SIZE…large");
    ui.find("visitors").keys("i\x01gr\x1b[200~üß 世界\n\x1b[201~\x0b!\r").shows("* SHOP_GREETING");
    ui.find("data").keys(&format!("\r{}/cat\t\r", project.source.display())).shows("* SHOP_DATA");
    ui.keys("aSHOP_NEW:STRING=a=b:c\r").shows("5 edits");
    ui.keys("w").exits(0);
    assert_eq!(project.cached("SHOP_CHECKOUT").unwrap(), "OFF");
    assert_eq!(project.cached("SHOP_SIZE").unwrap(), "large");
    assert_eq!(project.cached("SHOP_GREETING").unwrap(), "grüß 世界!");
    assert!(project.cached("SHOP_DATA").unwrap().contains("/src/catalogue one"));
    assert_eq!(project.cached("SHOP_NEW").unwrap(), "a=b:c");
}

#[test]
fn looking_and_editing_write_nothing_and_quitting_asks() {
    let project = configured(OPTIONS);
    let before = [&project.source, &project.build].map(|tree| Snapshot::of(tree));
    let mut ui = Ui::open(&project, &["-DSHOP_SIZE=large"]);
    ui.find("checkout").keys(" 5").shows("SHOP_CHECKOUT…ON → OFF").shows("- checkout");
    ui.keys("q").shows("2 staged edits").keys("n").lacks("2 staged edits");
    ui.keys("qy").exits(0);
    before.iter().for_each(Snapshot::assert_unchanged);
}

#[test]
fn undo_redo_drop_reset_and_delete() {
    let project = Project::new(OPTIONS);
    project.configure(&["-DSHOP_GREETING=hi", "-DSHOP_SIZE=large"]).ok();
    let mut ui = Ui::open(&project, &[]);
    ui.keys("m").shows("Changed options…2 of").shows("SHOP_GREETING…hi").keys("m");
    ui.find("checkout").keys(" ").shows("1 edit").keys("u").lacks("1 edit").keys("U").shows("1 edit");
    ui.keys("x").lacks("1 edit");
    ui.keys(" ").shows("1 edit").keys(" ").lacks("1 edit");
    ui.find("greeting").keys("r").shows("* SHOP_GREETING…hello");
    ui.find("size").keys("d").shows("* SHOP_SIZE…small");
    ui.keys("g").exits(0);
    assert_eq!(
        [project.cached("SHOP_GREETING").unwrap(), project.cached("SHOP_SIZE").unwrap()],
        ["hello", "small"]
    );
}

#[test]
fn an_override_is_foreseen_explained_and_fixed_with_one_key() {
    let project = configured(OPTIONS);
    project.write("editor", "#!/bin/sh\necho \"$@\" > opened\n");
    let mut command = cmtune(&project, &[]);
    command.env("EDITOR", project.source.join("editor"));
    let mut ui = Ui::start(command, 80, 24);
    ui.find("checkout").shows("If it were OFF").shows("-1 target");
    ui.find("shop_cart").keys(" ").shows("! SHOP_CART…OFF → forced ON").shows("f…SHOP_CHECKOUT=OFF");
    ui.keys("ef").shows("2 edits…predicted").lacks("forced ON");
    let opened = std::fs::read_to_string(project.root.join("opened")).unwrap();
    assert_eq!(opened, format!("+14 {}/CMakeLists.txt\n", project.source.display()));
    ui.keys("g").exits(0);
    assert_eq!(project.cached("SHOP_CART").unwrap(), "OFF");
}

#[test]
fn one_item_is_unticked_from_all() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &[]);
    ui.find("cards").keys(ENTER).shows("[x] all…Red, Green, Blue");
    ui.click("[x] Green").shows("[ ] Green").shows("= Red;Blue");
    ui.keys("aGold\r").shows("[x] Gold");
    ui.keys("/gold\r<").shows("= Red;Gold;Blue");
    ui.keys("\rw").exits(0);
    assert_eq!(project.cached("SHOP_CARDS").unwrap(), "Red;Gold;Blue");
}

#[test]
fn a_list_with_a_strings_property_keeps_its_items() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        set(P_CPUS "X86;ARM" CACHE STRING "")
        set_property(CACHE P_CPUS PROPERTY STRINGS X86 ARM RISCV)
        "#,
    );
    let mut ui = Ui::open(&project, &[]);
    ui.find("cpus").keys(ENTER).shows("[x] X86").shows("[x] ARM").keys("jj \rw").exits(0);
    assert_eq!(project.cached("P_CPUS").unwrap(), "X86;ARM;RISCV");
}

#[test]
fn a_family_of_booleans_is_one_checklist() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        option(P_DRIVER_DEFAULTS "" ON)
        foreach(driver CPU GPU DSP)
          option(P_DRIVER_${driver} "" ${P_DRIVER_DEFAULTS})
        endforeach()
        "#,
    );
    let mut ui = Ui::open(&project, &[]);
    ui.find("driver_cpu")
        .keys("L")
        .click("[x] P_DRIVER_DEFAULTS")
        .shows("[ ] DSP")
        .click("[ ] GPU")
        .shows("[x] GPU");
    ui.keys("\rg").exits(0);
    let values = ["CPU", "GPU", "DSP"].map(|name| project.cached(&format!("P_DRIVER_{name}")).unwrap());
    assert_eq!(values, ["OFF", "ON", "OFF"]);
}

#[test]
fn text_is_checked_as_it_is_typed() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &[]);
    ui.find("size").keys(&format!("i{CTRL_U}lage")).shows("▲…lage").escape().lacks("lage");
    ui.keys("aSHOP_CHEKOUT=ON").shows("SHOP_CHECKOUT").keys(CTRL_U);
    ui.keys("SHOP_GREETING=a\x1b[200~\nb\x1b[201~\r").shows("✗…SHOP_GREETING").escape();
    ui.keys("q").exits(0);
}

#[test]
fn bytes_that_are_not_utf8_survive_an_edit() {
    let project = Project::new(OPTIONS);
    project.write("seed.cmake", b"set(SHOP_GREETING \"caf\xe9\" CACHE STRING \"\")");
    project.configure(&["-C", "src/seed.cmake"]).ok();
    Ui::open(&project, &[]).find("greeting").keys("\r!\rw").exits(0);
    assert_eq!(&*project.cache()["SHOP_GREETING"].value, b"caf\xe9!");
}

#[test]
fn advanced_entries_groups_and_the_mouse() {
    let project = configured(OPTIONS);
    let mut ui = Ui::open(&project, &[]);
    ui.shows("SHOP_SIZE").lacks("SHOP_SECRET").keys("z").lacks("SHOP_SIZE  ").keys("z");
    ui.find("secret").escape().shows("All options").shows("┤").keys(" ").shows("* SHOP_SECRET…ON");
    ui.click("SHOP_GREETING").shows("Shown to visitors").click("SHOP_GREETING").shows("esc cancel").escape();
    ui.click("Changes").shows("SHOP_SECRET…OFF → ON");
}

#[test]
fn a_dependency_is_found_by_editing_its_mode_and_hint_in_place() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        option(P_USE_SYSTEM_GEAR "Use an installed Gear" OFF)
        if(P_USE_SYSTEM_GEAR)
          find_package(Gear CONFIG REQUIRED)
        else()
          add_subdirectory(gear)
        endif()
        //- gear/CMakeLists.txt
        add_custom_target(gear)
        //- ../prefix/GearConfig.cmake
        //- ../prefix/GearConfigVersion.cmake
        set(PACKAGE_VERSION 2.5)
        set(PACKAGE_VERSION_COMPATIBLE ON)
        "#,
    );
    let mut ui = Ui::open(&project, &[]);
    ui.keys("2").shows("bundled…P_USE_SYSTEM_GEAR=OFF").shows("✗ ON");
    ui.keys(ENTER).shows("another value").keys("/ON\r").shows("1 edit…predicted").shows("✗ missing");
    ui.keys("i")
        .shows("Gear_DIR")
        .keys(&format!("\r{}/prefix\r", project.root.display()))
        .shows("✓ found 2.5");
}

#[test]
fn stale_defaults_are_derived_again_with_one_key() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        option(P_EVERYTHING "" ON)
        foreach(part CPU GPU DSP)
          option(P_${part} "" ${P_EVERYTHING})
          if(P_${part})
            add_custom_target(${part})
          endif()
        endforeach()
        "#,
    );
    let mut ui = Ui::open(&project, &[]);
    ui.find("everything")
        .escape()
        .keys(" ")
        .shows("f reset P_")
        .keys("f")
        .shows("4 edits")
        .keys("g")
        .exits(0);
    assert_eq!(["P_CPU", "P_GPU", "P_DSP"].map(|name| project.cached(name).unwrap()), ["OFF"; 3]);
}

#[test]
fn a_hidden_option_stays_listed_with_its_condition() {
    let project = configured(
        r#"
        cmake_minimum_required(VERSION 3.22)
        project(p NONE)
        include(CMakeDependentOption)
        option(P_AUDIO "" OFF)
        cmake_dependent_option(P_ECHO "" ON "P_AUDIO" OFF)
        "#,
    );
    Ui::open(&project, &[]).shows("P_ECHO…OFF (needs P_AUDIO)").keys(" ").shows("+ P_ECHO…ON");
}

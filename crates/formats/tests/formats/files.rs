use std::fs;
use std::io::{self, ErrorKind};

use squarecert_formats::{Input, read, read_path, write_file};

use crate::{SAMPLES, parse, table, values};

#[test]
fn compressed_files_round_trip_and_any_truncation_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (name, text) = SAMPLES[2];
    for extension in ["gz", "xz", "bz2", "zst"] {
        let name = format!("{name}.{extension}");
        let path = folder.path().join(&name);
        write_file(&path, |out| out.write_all(text.as_bytes())).unwrap();
        assert_eq!(table(&read_path(&path, None).unwrap()), values("b.wcnf", text));
        let bytes = fs::read(path).unwrap();
        assert_eq!(values("standard input", &bytes), values("b.wcnf", text));
        assert_eq!(parse(&name, bytes.repeat(2)).unwrap().problem.constraint_count(), 6);
        (0..bytes.len())
            .for_each(|kept| assert!(parse(&name, &bytes[..kept]).is_err(), "{name} cut to {kept}"));
    }
}

#[test]
fn a_file_of_several_streams_and_an_empty_one_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let numbers = Vec::from_iter((0..600_000u32).flat_map(u32::to_le_bytes));
    for extension in ["gz", "xz", "bz2", "zst"] {
        for bytes in [&numbers[..], &numbers[..2 << 20], &[]] {
            let path = folder.path().join(format!("a.{extension}"));
            write_file(&path, |out| bytes.chunks(50_001).try_for_each(|chunk| out.write_all(chunk))).unwrap();
            assert!(Input::open(&path).unwrap().bytes(u64::MAX).unwrap() == bytes, "{extension}");
        }
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("proof.json");
    fs::write(&path, "earlier").unwrap();
    let failure =
        write_file(&path, |out| out.write_all(&[0; 1 << 20]).and(Err(ErrorKind::StorageFull.into())));
    assert_eq!(failure.unwrap_err().io_kind(), Some(ErrorKind::StorageFull));
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn the_draft_of_a_private_file_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("private");
    fs::write(&path, "earlier").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    let modes = || {
        Vec::from_iter(
            fs::read_dir(&folder)
                .unwrap()
                .map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o777),
        )
    };
    write_file(&path, |_| {
        assert_eq!(modes(), [0o600; 2]);
        Ok(())
    })
    .unwrap();
    assert_eq!(modes(), [0o600]);
}

#[test]
fn an_exit_in_the_middle_of_a_write_leaves_no_draft() {
    if let Some(path) = std::env::var_os("WRITE_AND_EXIT") {
        write_file(path, |_| squarecert_formats::exit_without_drafts(130)).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.arg("an_exit_in_the_middle").env("WRITE_AND_EXIT", folder.path().join("out"));
    assert_eq!(again.output().unwrap().status.code(), Some(130));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn lines_keep_their_numbers_across_buffer_boundaries() {
    let long_clause = "1 ".repeat(100_000);
    let text = format!("p cnf 1 40001\r\n{}{long_clause}0\r\n?", "1 0\r\n".repeat(40_000));
    assert_eq!(parse("a.cnf", text).unwrap_err().line(), Some(40_003));
}

#[test]
fn an_endless_input_ends_at_a_limit_or_a_stop() {
    let endless = || Input::new("a.cnf", io::repeat(b'1')).unwrap();
    assert!(read(endless(), None).unwrap_err().to_string().contains("a.cnf:1: the line is longer"));
    assert!(endless().bytes(1 << 20).unwrap_err().to_string().contains("limit of 1 MiB"));
    assert_eq!(read(endless().stop_when(|| true), None).unwrap_err().io_kind(), Some(ErrorKind::TimedOut));
}

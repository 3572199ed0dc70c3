//! Long and wide csv tables.

use squarecert_tables::{DecimalMark, ReadOptions};

use crate::{answer, assert_refused, fill, plain, read, text};

const LONG: &str = "site,day,level\nb,10,1234.5\na,2,-0.25\nb,2,\n";
const WIDE: &str = "site,mon,tue\nb,1.50,\na,NA,4\n";

fn wide() -> ReadOptions {
    ReadOptions { wide: true, ..ReadOptions::default() }
}

#[test]
fn a_table_as_spreadsheets_save_it_gives_the_same_entries() {
    for contents in [
        LONG,
        "\u{feff}site;day;level\r\nb;10;1.234,5\r\na;2;-0,25\r\nb;2;NA\r\n;;\r\n",
        "sep=;\nsite;day;level\nb;10;1 234,5\na;2;−0,25\nb;2;#N/A",
        "Levels, by site\n\nsite\tday\tlevel\nb\t10\t1234.5\na\t2\t-.25\nb\t2\tnull\n",
        "Report,,,\n,,,\n\"site\",\"day\",\"level\",\n\"b\",10,\"1,234.5\",\n a , 2 , -2.5e-1 ,\nb,2,n/a,\n",
        "site,day,level\rb,10,\"1234,5\"\r# checked\ra,2,\"-0,25\"\rb,2,\r",
    ] {
        let table = plain("a.csv", contents);
        assert_eq!(
            (table.schema.shape(), table.indices, table.values),
            (vec![2, 2], vec![1, 1, 0, 0], vec![1234.5, -0.25]),
            "{contents}"
        );
    }
}

#[test]
fn faults_and_doubts_name_the_line_and_the_cure() {
    assert_refused(
        "a.csv",
        "a,b,v\r\nx,y,1\r\n\r\nx,z,oops\r\n",
        "a.csv:4: in column `v`, `oops` is not a number",
    );
    assert_refused("a.csv", "a,b,v\nx,y,1\nx,z,2\nx,w,1,5\n", "a.csv:4: the row has 4 cells");
    assert_refused("a.csv", "a,b,v\nx,y,1\nTotal,,1\n", "a.csv:3: in column `b`, the label is empty");
    assert_refused(
        "a.csv",
        "a;b;v\nx;y;0,5\nx;z;0.5\n",
        "a.csv:3: in column `v`, `0.5` is not a number with a decimal comma",
    );
    assert_refused("a.csv", b"a,b,v\nx,caf\xe9,1\n", "a.csv:2: the text is not UTF-8");
    assert_refused("a.csv", "x,y,1\nx,z,2\nx,w,2\n", "needs a header row");
    assert_refused("a.csv", ",a,b,v\n0,x,y,1\n1,x,z,2\n", "--columns");
    assert_refused("a.csv", "", "no header row");
    let doubtful = "a;b;v\nx;y;1,234\nx;z;7\n";
    assert_refused(
        "a.csv",
        doubtful,
        "a.csv:2: in column `v`, `1,234` could be 1234 or 1.234; say which with --decimal",
    );
    let comma = ReadOptions { decimal: Some(DecimalMark::Comma), ..ReadOptions::default() };
    assert_eq!(read("a.csv", doubtful, &comma).unwrap().values, [1.234, 7.0]);
}

#[test]
fn a_wide_table_is_never_read_as_long() {
    for contents in
        [WIDE, ",1,2\nb,1,2\na,1,2\n", "id,x,y,z\n1,5,4,3\n2,5,4,1\n", "id,x,y\na,0.1,3\na,0.2,4\nb,0.3,3\n"]
    {
        assert_refused("a.csv", contents, "pass --wide");
    }
    let table = read("a.csv", WIDE, &wide()).unwrap();
    assert_eq!(text(answer(&table, "q.csv", "site,day\na,mon\n", false)), "site,day,value\na,mon,910.5\n");
    assert!(fill(table.clone(), "b.csv", true).unwrap_err().contains("--predict"));
    assert_eq!(text(fill(table, "b.csv", false)), "site,mon,tue\nb,1.50,901.5\na,910.5,4\n");
}

#[test]
fn columns_and_gap_markers_are_picked_by_name() {
    let (columns, value, missing) =
        (vec!["day".into(), "Site".into()], Some("level".into()), Some("-999".into()));
    let options = ReadOptions { columns, value, missing, ..ReadOptions::default() };
    let table = read("a.csv", "level,site,remark,day\n3,a,\"x, y\",d10\n-999.0,a,,d9\n", &options).unwrap();
    assert_eq!((&table.indices[..], &table.values[..]), (&[1, 0][..], &[3.0][..]));
    assert_eq!(text(fill(table, "b.csv", false)), "level,site,remark,day\n3,a,\"x, y\",d10\n900.5,a,,d9\n");
    assert!(
        read("a.csv", "a,b,c\nx,y,1\n", &options)
            .unwrap_err()
            .contains("no column `day`; the columns are `a`, `b`, `c`")
    );
}

#[test]
fn a_filled_copy_keeps_the_rows_and_the_dialect_and_adds_absent_rows() {
    let table = plain("a.csv", "site;day;level\nb;10;1,50\na;2;7\nb;2;NA\n");
    assert!(fill(table.clone(), "b.npy", false).unwrap_err().contains("labels"));
    let filled = "site;day;level;lower;upper\nb;10;1,50;1,50;1,50\na;2;7;7;7\nb;2;910,5;909,5;911,5\na;10;901,5;900,5;902,5\n";
    assert_eq!(text(fill(table, "b.csv", true)), filled);
}

#[test]
fn queries_are_matched_by_name_and_repeated_in_order() {
    let table = plain("a.csv", LONG);
    let answered = text(answer(&table, "q.csv", "Day,id,site\n10.0,\"1,a\",a\n2,2,new\n", true));
    assert_eq!(
        answered,
        "Day,id,site,level,lower,upper\n10.0,\"1,a\",a,901.5,900.5,902.5\n2,2,new,990.5,989.5,991.5\n"
    );
    assert_eq!(text(answer(&table, "-", "b,2\n", false)), "site,day,level\nb,2,910.5\n");
    assert!(
        answer(&table, "q.csv", "day,place\n2,a\n", false)
            .unwrap_err()
            .contains("expected the columns `site`, `day`")
    );
}

#[test]
fn labels_that_look_alike_or_computed_are_noted_in_both_layouts() {
    for (label, note) in [
        ("Gene\u{300}ve Sud", "because their accents are encoded differently"),
        ("GENÈVE SUD", "`Genève Sud`"),
        ("Genève\u{a0} Sud", "are taken as different labels"),
        ("Genève Sud\u{200b}", "are taken as different labels"),
        ("Total:", "remove it if it is computed"),
    ] {
        let long = plain("a.csv", format!("site,day,v\nGenève Sud,a,1\n{label},a,2\n{label},b,2\n"));
        let wide = read("a.csv", format!("site,a,b\nGenève Sud,1,\n{label},2,2\n"), &wide()).unwrap();
        for table in [long, wide] {
            assert!(matches!(&table.notes[..], [only] if only.contains(note)), "{:?}", table.notes);
        }
    }
    let table = plain("a.csv", "site,day,v\nA 11,a,1\nA1 1,a,2\nGenève,b,2\nGenève,a,2\n");
    assert!(table.notes.is_empty());
    assert!(text(answer(&table, "-", "Gene\u{300}ve,a\n", false)).ends_with("920.5\n"));
}

#[test]
fn a_last_column_of_text_suggests_naming_the_value() {
    assert_refused("a.csv", "site,day,level,remark\na,1,2,ok\na,2,2,ok\nb,1,2,ok\n", "name it with --value");
}

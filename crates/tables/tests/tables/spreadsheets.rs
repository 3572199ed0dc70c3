//! Long csv tables.

use squarecert_tables::{DateOrder, DecimalMark, ReadOptions};

use crate::{answer, assert_refused, fill, plain, read, text};

const LONG: &str = "site,day,level\nb,10,1234.5\na,2,-0.25\nb,2,\n";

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
    assert_refused(
        "a.csv",
        "user,item,rating,timestamp\n1,1,3,9\n1,2,4,8\n2,1,3,8\n2,2,3,7\n",
        "`timestamp`, looks like a time",
    );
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
fn gaps_before_the_last_column_or_rows_with_their_own_labels_make_a_table_wide() {
    for contents in [
        "site,mon,tue\nb,1.50,\na,NA,4\n",
        ",1,2\nb,1,2\na,1,2\n",
        "id,x,y,z\n1,5,4,3\n2,5,4,1\n",
        "id,x,y\na,0.1,3\na,0.2,4\nb,0.3,3\n",
        "site,sex,x,y\na,f,1,3\na,m,NA,4\na,f,1,3\n",
    ] {
        assert_refused("a.csv", contents, "it is wide");
    }
    let marked = |mark: &str| ReadOptions { missing: Some(mark.into()), ..ReadOptions::default() };
    assert!(read("a.csv", "site,hour,v\na,0,1\na,1,0\nb,0,2\nb,1,4\n", &marked("0")).is_ok());
    assert!(read("a.csv", "site,x,y\na,-200,1\na,1,0\nb,1,2\nb,1,4\n", &marked("-200")).is_err());
}

#[test]
fn dates_are_ordered_as_dates_and_a_doubt_is_refused() {
    let table = |dates: [&str; 3]| {
        format!("site,date,v\n{}", dates.map(|date| format!("a,\"{date}\",1\nb,\"{date}\",2\n")).concat())
    };
    let order = |dates, order| {
        let options = ReadOptions { dates: order, ..ReadOptions::default() };
        read("a.csv", table(dates), &options)
            .map(|table| Vec::from_iter(table.indices.into_iter().skip(1).step_by(4)))
    };
    for dates in [
        ["01/02/2024", "31/12/2023", "13/01/2024"],
        ["2/1/24", "12/31/23", "1/13/24"],
        ["1.2.2024 08:00", "31.12.2023 23:59", "13.1.2024 00:00"],
        ["1 Feb 2024", "31 Dec 2023", "13 Jan 2024"],
        ["February 1, 2024", "December 31, 2023", "January 13, 2024"],
        ["Feb-24", "Dec-23", "Jan-24"],
        ["2024-01-01T09:00:00Z", "2024-01-01T10:00:00+03:00", "2024-01-01T10:00:00+02:00"],
        ["1:00 PM", "9:30 AM", "12:15 PM"],
        ["Apr", "Jan", "Feb"],
    ] {
        assert_eq!(order(dates, None), Ok(vec![2, 0, 1]), "{dates:?}");
    }
    let doubtful = ["01/03/2024", "02/01/2024", "01/02/2024"];
    assert!(order(doubtful, None).unwrap_err().contains("--dates day-first"));
    assert_eq!(order(doubtful, Some(DateOrder::MonthFirst)), Ok(vec![1, 2, 0]));
}

#[test]
fn margins_are_copied_but_not_fitted() {
    let contents = "site,day,v\na,x,1\na,y,2\nb,x,3\nb,y,\nTotal,x,4\nTotal,,6\n";
    let table = plain("a.csv", contents);
    assert_eq!((table.schema.shape(), &table.values[..]), (vec![2, 2], &[1.0, 2.0, 3.0][..]));
    assert!(table.notes[0].contains("`Total` are taken for margins"));
    assert_eq!(text(fill(table, "b.csv", false)), contents.replace("b,y,", "b,y,911.5"));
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
fn labels_that_look_alike_are_noted() {
    for (label, note) in [
        ("Gene\u{300}ve Sud", "because their accents are encoded differently"),
        ("GENÈVE SUD", "`Genève Sud`"),
        ("Genève\u{a0} Sud", "are taken as different labels"),
        ("Genève Sud\u{200b}", "are taken as different labels"),
    ] {
        let table = plain("a.csv", format!("site,day,v\nGenève Sud,a,1\n{label},a,2\n{label},b,2\n"));
        assert!(matches!(&table.notes[..], [only] if only.contains(note)), "{:?}", table.notes);
    }
    let table = plain("a.csv", "site,day,v\nA 11,a,1\nA1 1,a,2\nGenève,b,2\nGenève,a,2\n");
    assert!(table.notes.is_empty());
    assert!(text(answer(&table, "-", "Gene\u{300}ve,a\n", false)).ends_with("920.5\n"));
}

#[test]
fn a_last_column_of_text_suggests_naming_the_value() {
    assert_refused(
        "a.csv",
        "site,day,level,remark\na,1,2,ok\na,2,2,ok\nb,1,2,ok\n",
        "name the value column with --value",
    );
}

//! Wide tables, really filled. The layouts that pandas and others write are in the Python tests.

use squarecert_complete::{Deadline, Options};
use squarecert_tables::{Data, ReadOptions, Variant};

use crate::{input, target, text};

fn copy(name: &str, contents: impl AsRef<[u8]>, output: &str, variant: Variant) -> Result<Vec<u8>, String> {
    let options = ReadOptions { wide: true, ..ReadOptions::default() };
    let Data::Wide(file) = Data::read(input(name, contents), &options).map_err(|error| error.to_string())?
    else {
        panic!("it is long")
    };
    let (filled, mut out) =
        (file.wide.fill(0, &Options::default(), &Deadline::never(), &|_| {}).unwrap(), vec![]);
    file.write_copy(&filled.columns, variant, &target(output)?, &mut out).unwrap();
    Ok(out)
}

#[test]
fn every_byte_but_the_gaps_is_kept() {
    for table in [
        "site,mon,tue,wed\nn,1,2,3\ne,2,@,6\ns,3,6,9",
        "\u{feff}Week 7;;;\r\n;;;\r\nsite;mon;tue;wed\r\n\"n \"\"1\"\"\";1,0;2;3\r\n\"e;\r\n\" ;2;@; 6\r\n# checked\r\ns;3;6;9\r\n;;;\r\nSource: us;;;\r\n",
        "site\tmon\ttue\twed\nunit\tkg\tkg\tkg\nn\t1\t2\t3\nn\t2\t@\t6\nn\t3\t6\t9\n",
        ",,a,b,c\nx,9007199254740993,1,2,3\nx,9007199254740992,2,@,6\ny,9007199254740991,3,6,9\n",
        "site,2019,2020,2021,Total\nn,1,2,3,6\ne,2,@,6,8\ns,3,6,9,18\nTotal,6,8,18,32\n",
        "# a b c\n1 2 3\n2 @ 6\n3 6 9\n4 8 12\n",
    ] {
        let filled = copy("a.csv", table.replace('@', "NA"), "-", Variant::Plain);
        assert_eq!(filled.map(String::from_utf8), Ok(Ok(table.replace('@', "4"))));
    }
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let table = "\u{feff}é\ta\tb\tc\nn\t1\t2\t3\ne\t2\t@\t6\ns\t3\t6\t9\n";
    assert_eq!(
        copy("a.txt", utf16(&table.replace('@', "")), "b.txt", Variant::Plain),
        Ok(utf16(&table.replace('@', "4")))
    );
}

#[test]
fn intervals_get_columns_of_their_own() {
    let filled = text(copy("a.csv", "site,a,b,c\nn,1,2,3\ne,2,,6\ns,3,6,9\n", "b.tsv", Variant::Intervals));
    assert_eq!(
        filled.replace('\t', " "),
        "site a b c b_lower b_upper\nn 1 2 3 2 2\ne 2 4 6 4 4\ns 3 6 9 6 6\n"
    );
}

#[test]
fn a_workbook_is_read_and_written_and_its_text_is_no_formula() {
    let table = "site,a,b,c\n=1+1,1,2,3\n007,2,,6\ns,3,6,9\n";
    let workbook = copy("a.csv", table, "b.xlsx", Variant::Plain).unwrap();
    assert_eq!(
        text(copy("b.xlsx", workbook, "c.csv", Variant::Plain)),
        "site,a,b,c\n'=1+1,1,2,3\n007,2,4,6\ns,3,6,9\n"
    );
    assert!(copy("b.xlsx", table, "-", Variant::Plain).unwrap_err().contains("not an xlsx workbook"));
}

#[test]
fn a_stray_word_or_mark_is_refused_with_its_cure() {
    for (table, cause) in [
        (
            "site,a,b\nn,1,2\ne,2,?\ns,3,6\nw,4,8\n",
            "a.csv:3: in column `b`, `?` is not a number; if it marks a gap",
        ),
        ("site\ta\tb\nn\t1.125\t2.250\ne\t2.250\t\ns\t3.375\t6,75\n", "say which with --decimal"),
        ("site,a,b,c\nn,1,2,3\n#2,2,4\ns,3,,9\n", "a.csv:3: the row has 3 cells"),
        ("site,a\nn,5%\ne,\n", "no observed entries"),
    ] {
        let error = copy("a.csv", table, "-", Variant::Plain).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

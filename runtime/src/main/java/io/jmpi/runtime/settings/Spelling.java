package io.jmpi.runtime.settings;

import java.util.Collection;
import java.util.List;

/** Catches misspelt settings. Other names with jmpi's prefix are left alone, since scripts have their own. */
final class Spelling {
    private static final int MAX_EDITS = 2;

    private Spelling() {}

    static void check(Collection<String> given, String prefix, List<String> known) {
        for (String name : given) {
            if (name.startsWith(prefix) && !known.contains(name)) {
                for (String meant : known) {
                    if (editDistance(name, meant) <= MAX_EDITS) {
                        throw new IllegalArgumentException(
                                "there is no setting " + name + "; did you mean " + meant + "?");
                    }
                }
            }
        }
    }

    private static int editDistance(String a, String b) {
        int[] row = new int[b.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.length()];
    }
}

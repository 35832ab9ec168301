package io.jmpi.launcher;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Says what takes the place of Open MPI's {@code --mca} parameters, which come along in pasted command lines. */
final class McaAdvice {
    private McaAdvice() {}

    static String on(List<String> namesAndValues) {
        Set<String> advice = new LinkedHashSet<>();
        for (int i = 0; i < namesAndValues.size(); i += 2) {
            advice.add("for " + namesAndValues.get(i) + ", " + counterpart(namesAndValues.get(i)));
        }
        return "--mca is Open MPI's and has no effect: " + String.join("; ", advice);
    }

    private static String counterpart(String name) {
        if (name.matches("btl|mtl|pml|osc")) {
            return "use --transport";
        }
        if (name.contains("ofi_provider")) {
            return "use --provider";
        }
        if (name.matches(".*_if_(in|ex)clude")) {
            return "use -Djmpi.address=INTERFACE";
        }
        if (name.matches("(plm|orte)_(rsh|ssh)_.*")) {
            return "use --rsh";
        }
        return "see jmpi info, which lists the settings that -Djmpi.NAME=VALUE takes";
    }
}

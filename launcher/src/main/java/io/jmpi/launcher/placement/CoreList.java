package io.jmpi.launcher.placement;

import io.jmpi.launcher.base.LaunchException;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the lists by which rank files and {@code --cpu-set} name cores. {@code 1-2,5} counts the cores of the host,
 * {@code 1:0-2} those of socket 1, and {@code 0:*;1:3} takes all of one socket and a core of another.
 */
final class CoreList {
    private static final Pattern RANGE = Pattern.compile("\\*|(\\d{1,9})(?:-(\\d{1,9}))?");

    private final CpuTopology topology;
    private final Level unit;
    private final String origin;

    /** {@code unit} is what the lists count: cores or hardware threads. Errors begin with {@code origin}. */
    CoreList(CpuTopology topology, Level unit, String origin) {
        this.topology = topology;
        this.unit = unit;
        this.origin = origin;
    }

    BitSet processorsOf(String list) {
        BitSet processors = new BitSet();
        for (String group : list.split(";", -1)) {
            List<CpuTopology> scopes = List.of(topology);
            String scopeName = "the job may use";
            for (String item : group.split(",", -1)) {
                String[] parts = item.split(":", 2);
                if (parts.length == 2) {
                    scopes = pick(topology, Level.SOCKET, parts[0], "the job may use").stream()
                            .map(topology::restrictTo)
                            .toList();
                    scopeName = "socket " + parts[0] + " has";
                }
                for (CpuTopology scope : scopes) {
                    pick(scope, unit, parts[parts.length - 1], scopeName).forEach(processors::or);
                }
            }
        }
        return processors;
    }

    private List<BitSet> pick(CpuTopology scope, Level level, String range, String scopeName) {
        Matcher ends = RANGE.matcher(range);
        if (!ends.matches()) {
            throw new LaunchException(
                    origin + ": '" + range + "' is no index or range; write cores as 0-3,6, or as" + " SOCKET:CORES");
        }
        List<BitSet> objects = scope.objects(level);
        if (ends.group(1) == null) {
            return objects;
        }
        int first = Integer.parseInt(ends.group(1));
        int last = ends.group(2) == null ? first : Integer.parseInt(ends.group(2));
        if (last < first || last >= objects.size()) {
            throw new LaunchException(origin + ": there is no " + level + " " + range + "; " + scopeName + " only "
                    + level + "s 0 to " + (objects.size() - 1));
        }
        return objects.subList(first, last + 1);
    }
}

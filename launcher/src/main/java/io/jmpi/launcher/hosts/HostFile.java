package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.base.TextFile;
import java.nio.file.Path;
import java.util.List;

/** Reads a file with one {@link HostLine} on each line. A {@code #} starts a comment. */
public final class HostFile {
    private HostFile() {}

    public static HostPool read(Path file) {
        return parse(TextFile.lines(file, "host file"), file.toString());
    }

    static HostPool parse(List<String> lines, String name) {
        HostPool pool = new HostPool(name);
        for (int index = 0; index < lines.size(); index++) {
            String text = lines.get(index).split("#", 2)[0];
            if (!text.matches("\\h*+")) {
                pool.add(HostLine.parse(text, name + ":" + (index + 1)));
            }
        }
        if (pool.entries().isEmpty()) {
            throw new LaunchException(name + " names no host; write one on each line, as in: node1 slots=4");
        }
        return pool;
    }
}

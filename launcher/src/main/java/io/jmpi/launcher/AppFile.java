package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.base.TextFile;
import io.jmpi.launcher.base.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Open MPI's app file, or MPICH's configuration file. Each line holds what would stand between two lone colons. */
final class AppFile {
    private AppFile() {}

    /** The words of each program. A backslash at the end of a line continues it. */
    static List<List<String>> read(Path file) {
        List<List<String>> programs = new ArrayList<>();
        List<String> lines = TextFile.lines(file, "app file");
        List<String> words = new ArrayList<>();
        for (int index = 0; index < lines.size(); index++) {
            try {
                words.addAll(Words.split(lines.get(index)));
            } catch (IllegalArgumentException e) {
                throw new LaunchException(file + ":" + (index + 1) + ": " + e.getMessage() + "; close it", e);
            }
            boolean continues = !words.isEmpty() && words.getLast().equals("\\");
            if (continues) {
                words.removeLast();
            }
            if (!continues || index == lines.size() - 1) {
                programs.addAll(RunArguments.segments(words));
                words.clear();
            }
        }
        programs.removeIf(List::isEmpty);
        if (programs.isEmpty()) {
            throw new LaunchException(file + " names no program; write one on each line, as in: -n 4 -jar app.jar");
        }
        return programs;
    }
}

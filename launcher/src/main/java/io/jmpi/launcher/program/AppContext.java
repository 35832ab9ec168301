package io.jmpi.launcher.program;

import io.jmpi.runtime.jvm.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A program with all that its ranks need besides, on any host.
 *
 * @param wrapper the words before {@code java}, such as {@code numactl} with its options
 * @param directory absolute. Relative paths of the program start there
 * @param directoryIsDefault whether a host that lacks the directory may do without it
 * @param variables on top of the host's own
 * @param classes compiled from a source file, by the name of their file
 */
public record AppContext(
        List<String> wrapper,
        Program program,
        Path directory,
        boolean directoryIsDefault,
        Map<String, String> variables,
        Map<String, byte[]> classes) {
    AppContext compiled(Program runnable, Map<String, byte[]> compiledClasses) {
        return new AppContext(wrapper, runnable, directory, directoryIsDefault, variables, compiledClasses);
    }

    public AppContext running(List<String> otherWrapper, Program otherProgram) {
        return new AppContext(otherWrapper, otherProgram, directory, directoryIsDefault, variables, classes);
    }

    public AppContext in(Path otherDirectory) {
        return new AppContext(wrapper, program, otherDirectory, directoryIsDefault, variables, classes);
    }
}

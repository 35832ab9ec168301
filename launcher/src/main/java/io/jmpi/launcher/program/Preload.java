package io.jmpi.launcher.program;

import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.jvm.Program.Form;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a host does with the files that the launcher has sent it. They lie under one folder, each at its whole path on
 * the launcher's host, so the relative paths in a jar's manifest still hold.
 *
 * @param files for each path in the ranks' working directory, the launcher's file to put there, or {@link #FOLDER}
 * @param classPath whether the programs' classes are among the files that were sent
 */
public record Preload(Map<String, String> files, boolean classPath) {
    public static final Preload NOTHING = new Preload(Map.of(), false);

    /** Stands for a folder, which may be empty. */
    public static final String FOLDER = "";

    static final String MODULE_PATH = "--module-path=";

    /** Where the copy of the launcher's {@code file}, an absolute path, lies. */
    public static Path copyOf(Path file, Path root) {
        return root.resolve("./" + file.normalize()).normalize();
    }

    /** Has the program take its classes from the copies under {@code root}. */
    public AppContext relocate(AppContext app, Path root) {
        if (!classPath) {
            return app;
        }
        Program program = app.program();
        List<String> options = program.jvmOptions().stream()
                .map(option -> option.startsWith(MODULE_PATH)
                        ? MODULE_PATH + relocate(option.substring(MODULE_PATH.length()), app, root)
                        : option)
                .toList();
        String target = program.form() == Form.JAR
                ? copyOf(app.directory().resolve(program.target()), root).toString()
                : program.target();
        return app.running(
                app.wrapper(),
                new Program(
                        program.java(),
                        options,
                        relocate(program.classPath(), app, root),
                        program.form(),
                        target,
                        program.arguments()));
    }

    private static String relocate(String path, AppContext app, Path root) {
        return Arrays.stream(path.split(File.pathSeparator, -1))
                .map(entry -> copyOf(app.directory().resolve(entry), root).toString())
                .collect(Collectors.joining(File.pathSeparator));
    }
}

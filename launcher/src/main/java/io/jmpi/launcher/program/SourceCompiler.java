package io.jmpi.launcher.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.JvmOptions;
import io.jmpi.runtime.jvm.Program;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.io.Writer;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;

/**
 * Compiles {@code FILE.java}, and the sources that it uses, once for all ranks. Left to {@code java}, each rank would
 * start a compiler and print the same errors.
 */
public final class SourceCompiler {
    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final AppContext app;
    private final Program program;
    private final Path path;

    private SourceCompiler(AppContext app) {
        this.app = app;
        this.program = app.program();
        this.path = app.directory().resolve(program.target()).normalize();
    }

    /** Returns an app context that carries its classes, so that other hosts need no copy of the source. */
    public static AppContext compile(AppContext app) {
        try {
            return new SourceCompiler(app).compile();
        } catch (IOException | IllegalArgumentException e) {
            throw new LaunchException("cannot compile " + app.program().target() + ": " + e.getMessage(), e);
        }
    }

    private AppContext compile() throws IOException {
        ProgramCheck.checkFile(path);
        List<Source> source = List.of(new Source(path, program.target()));
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, UTF_8)) {
            JavacTask parser = (JavacTask) javac.getTask(Writer.nullWriter(), files, null, options(), null, source);
            CompilationUnitTree unit = parser.parse().iterator().next();
            String packageName =
                    unit.getPackageName() == null ? "" : unit.getPackageName().toString();
            Path root = sourceRoot(packageName);

            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, root == null ? List.of() : List.of(root));
            files.setLocationFromPaths(
                    StandardLocation.CLASS_PATH,
                    ProgramCheck.expand(Installation.classPathOf(program), app.directory()));
            ClassCollector collector = new ClassCollector(files);
            StringWriter messages = new StringWriter();
            if (!javac.getTask(messages, collector, null, options(), null, source)
                    .call()) {
                System.err.print(messages);
                throw new LaunchException(program.target() + " does not compile");
            }

            // The source root is there for its resources.
            String classPath = program.classPath() + (root == null ? "" : File.pathSeparator + root);
            String mainClass = (packageName.isEmpty() ? "" : packageName + ".") + mainClass(unit);
            return app.compiled(program.withClassPath(classPath).withMainClass(mainClass), collector.classes());
        }
    }

    private List<String> options() {
        List<String> options = new ArrayList<>(List.of("-g", "-proc:none", "-Xlint:none", "-Xprefer:source"));
        options.add(JvmCommand.VECTOR_MODULE);
        for (String option : program.jvmOptions()) {
            if (JvmOptions.shapesModules(option)) {
                options.add(option);
            } else if (option.equals("--enable-preview")) {
                options.addAll(List.of(option, "--source=" + Runtime.version().feature()));
            }
        }
        return options;
    }

    /** The folder in which the file's package starts, or null if the file does not lie where its package says. */
    private @Nullable Path sourceRoot(String packageName) {
        Path root = path.getParent();
        for (String part : packageName.isEmpty()
                ? List.<String>of()
                : List.of(packageName.split("\\.", -1)).reversed()) {
            root = root != null && root.endsWith(part) ? root.getParent() : null;
        }
        return root;
    }

    private String mainClass(CompilationUnitTree unit) {
        for (Tree declaration : unit.getTypeDecls()) {
            if (declaration instanceof ClassTree type) {
                for (Tree member : type.getMembers()) {
                    if (member instanceof MethodTree method && method.getName().contentEquals("main")) {
                        return type.getSimpleName().toString();
                    }
                }
            }
        }
        throw new LaunchException(program.target() + " has no class with a main method");
    }

    /** A file whose public class may have any name, as {@code java FILE.java} allows. */
    private static final class Source extends SimpleJavaFileObject {
        private final String name;
        private final String text;

        Source(Path path, String name) throws IOException {
            super(path.toUri(), Kind.SOURCE);
            this.name = name;
            this.text = new String(Files.readAllBytes(path), UTF_8);
        }

        @Override
        public String getName() {
            return name;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.equals("module-info") && !simpleName.equals("package-info");
        }
    }

    /** Keeps what the compiler writes in memory. */
    private static final class ClassCollector extends ForwardingJavaFileManager<JavaFileManager> {
        private final Map<String, ByteArrayOutputStream> written = new HashMap<>();

        ClassCollector(JavaFileManager files) {
            super(files);
        }

        /** By the name of their file. */
        Map<String, byte[]> classes() {
            Map<String, byte[]> classes = new HashMap<>();
            written.forEach((file, bytes) -> classes.put(file, bytes.toByteArray()));
            return classes;
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            written.put(name.replace('.', '/') + kind.extension, bytes);
            return new SimpleJavaFileObject(URI.create("memory:///" + written.size()), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return bytes;
                }
            };
        }

        /** Ranks run on the class path, also when their source lies in a module's tree. */
        @Override
        public @Nullable JavaFileObject getJavaFileForInput(Location location, String name, JavaFileObject.Kind kind)
                throws IOException {
            boolean hidden = location == StandardLocation.SOURCE_PATH && name.equals("module-info");
            return hidden ? null : super.getJavaFileForInput(location, name, kind);
        }
    }
}

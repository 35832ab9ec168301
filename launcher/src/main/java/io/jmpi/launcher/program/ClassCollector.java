package io.jmpi.launcher.program;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.JavaFileObject.Kind;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardLocation;
import org.jspecify.annotations.Nullable;

/** Keeps what the compiler writes in memory. */
final class ClassCollector extends ForwardingJavaFileManager<JavaFileManager> {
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
    public JavaFileObject getJavaFileForOutput(Location location, String name, Kind kind, FileObject sibling) {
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
    public @Nullable JavaFileObject getJavaFileForInput(Location location, String name, Kind kind) throws IOException {
        boolean hidden = location == StandardLocation.SOURCE_PATH && name.equals("module-info");
        return hidden ? null : super.getJavaFileForInput(location, name, kind);
    }
}

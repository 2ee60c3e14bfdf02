"""The entries of the macOS application's Info.plist."""

IDENTIFIER = "org.mapfold.mapfold"
_WORKSPACE_TYPE = "org.mapfold.workspace"

INFO = {
    "CFBundleExecutable": "mapfold-window",
    "LSBackgroundOnly": False,  # PyInstaller may take the console program for the application.
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _WORKSPACE_TYPE,
            "UTTypeDescription": "mapfold workspace",
            "UTTypeConformsTo": ["public.database", "public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["mapfold"]},
        }
    ],
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "mapfold workspace",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_WORKSPACE_TYPE],
        }
    ],
}

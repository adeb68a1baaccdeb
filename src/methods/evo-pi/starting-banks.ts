/**
 * The bank that each modality begins with. A language model wrote and labelled all of it, and no clinician has reviewed
 * it. With each principle come a piece of reasoning that follows it and one that does not, for the judge check.
 */

export interface StartingBank {
  readonly modality: string;
  /** Other names that data sets give the modality. */
  readonly aliases?: readonly string[];
  readonly principles: readonly (readonly [text: string, follows: string, breaks: string])[];
}

/** For a modality that has no bank of its own. */
export const GENERAL_BANK: StartingBank = {
  modality: 'general',
  principles: [
    [
      'Name the kind of image and the part of the body that it shows.',
      'This is a frontal radiograph of the chest, and both lungs look clear.',
      'Everything looks clear to me, so nothing is wrong.',
    ],
    [
      'Describe what is visible before drawing a conclusion.',
      'There is a round pale area with a sharp edge near the top. That suggests a nodule.',
      'It is a nodule. Such questions usually have that answer.',
    ],
    [
      'Say where in the image the finding lies.',
      'A dark patch sits in the lower left corner, beside the rib.',
      'There is a dark patch, which is fairly large and uneven.',
    ],
    [
      'Weigh at least one other explanation, and say why it fits less well.',
      'It could be a cyst, but a cyst would be smooth and uniform. The ragged edge favours a tumour.',
      'The edge is ragged, so it is a tumour.',
    ],
    [
      'Rely only on what the image and the question give, and invent no history.',
      'The heart fills over half of the width of the chest, so it is enlarged.',
      'This man has smoked for forty years and was breathless last night, so his heart is enlarged.',
    ],
  ],
};

export const STARTING_BANKS: readonly StartingBank[] = [
  {
    modality: 'CT',
    aliases: ['computed tomography'],
    principles: [
      [
        'Name the region of the body and the plane of the slice.',
        'An axial slice through the upper abdomen shows the liver and the spleen.',
        'I can see some grey shapes, and one of them looks swollen.',
      ],
      [
        'Compare the density of a finding with that of the tissue around it.',
        'The collection is much denser than the brain next to it, as fresh blood would be.',
        'There is a collection under the skull, shaped like a crescent.',
      ],
      [
        'Say whether contrast was given, and whether the finding enhances.',
        'The aorta is bright, so contrast is present, and the mass takes it up at its rim.',
        'A mass of about three centimetres sits in the right kidney.',
      ],
      [
        "Describe a finding's size, shape and margin.",
        'The nodule is about two centimetres across, oval, and has a spiky edge.',
        'There is a nodule in the lung, so this is cancer.',
      ],
      [
        'Check whether neighbouring structures are displaced or compressed.',
        'The ventricle on that side is squeezed, and the midline is pushed across.',
        'A low-density area lies in the left frontal lobe.',
      ],
    ],
  },
  {
    modality: 'dermoscopy',
    aliases: ['derm', 'dermatoscopy'],
    principles: [
      [
        'Assess whether the lesion is symmetric in shape and in pattern.',
        'The two halves do not match: one is broad and blotchy, the other narrow and even.',
        'The lesion is brown and about six millimetres wide.',
      ],
      [
        'List the colours within the lesion.',
        'I see light brown, black, and a patch of bluish white.',
        'The lesion is oval and slightly raised.',
      ],
      [
        'Describe the pigment network, dots or streaks, or note their absence.',
        'A fine, regular mesh covers it, with no globules and no streaks.',
        'It is a small dark mole, probably harmless.',
      ],
      [
        'Say whether the border is sharp or fades, and whether it is regular.',
        'The edge stops abruptly at the top and is notched along one side.',
        'Its centre is black, with a tan area beside it.',
      ],
      [
        'Look for vessels, and describe their form.',
        'Thin branching red vessels run across the pearly surface.',
        'It is a pearly bump, which means a basal cell carcinoma.',
      ],
    ],
  },
  {
    modality: 'fundus',
    aliases: ['FP', 'fundus photography'],
    principles: [
      [
        "Assess the optic disc's margin, colour and cup.",
        'The disc is pink with crisp edges, and the cup takes up a third of it.',
        'Several small red dots are scattered over the retina.',
      ],
      [
        'Examine the macula.',
        'The macula has a cluster of yellow deposits around the fovea.',
        'The disc is pale and its cup is wide.',
      ],
      [
        'Describe the calibre and course of the vessels.',
        'The veins are wide and winding, and the arteries are narrow where they cross.',
        'The background is orange and the picture is well lit.',
      ],
      [
        'Look for haemorrhages and exudates, and say where they are.',
        'There are blot haemorrhages above the fovea, and hard exudates on its temporal side.',
        'This eye looks diabetic to me.',
      ],
      [
        'Tie any grade of severity to the signs that were seen.',
        'Only a few microaneurysms are present, with nothing else, so the grade is mild.',
        'I would call this severe.',
      ],
    ],
  },
  {
    modality: 'microscopy',
    aliases: ['MI', 'microscopy images', 'histology', 'histopathology'],
    principles: [
      [
        'Identify the stain and the kind of tissue or cell.',
        'The pink and purple are haematoxylin and eosin, on glandular tissue of the colon.',
        'The cells are crowded together and look abnormal.',
      ],
      [
        'Describe how the cells are arranged.',
        'The cells form back-to-back glands, with hardly any stroma between them.',
        'The nuclei are large and dark.',
      ],
      [
        "Describe the nuclei's size, shape and staining.",
        'The nuclei are enlarged, vary in outline, and have coarse, dark chromatin.',
        'The tissue forms sheets, and this is a carcinoma.',
      ],
      [
        'Describe the cytoplasm and any granules or inclusions.',
        'The cytoplasm is plentiful and packed with coarse orange granules.',
        'The cell has a nucleus with two lobes.',
      ],
      [
        'Look for mitoses, necrosis or invasion before calling tissue malignant.',
        'There are several dividing cells, and nests break through the basement membrane, so it is malignant.',
        'The slide is very purple, so it is malignant.',
      ],
    ],
  },
  {
    modality: 'MR',
    aliases: ['MRI', 'magnetic resonance imaging'],
    principles: [
      [
        'Work out the sequence from how fluid and fat appear.',
        'The fluid in the ventricles is bright, so this is weighted for T2.',
        'There is a lesion in the left temporal lobe.',
      ],
      [
        'Name the region of the body and the plane of the slice.',
        'This is a sagittal view of the lumbar spine.',
        'One of the structures bulges backwards.',
      ],
      [
        'Compare the signal of a finding with that of the tissue around it.',
        'The plaques are brighter than the white matter that surrounds them.',
        'There are three oval plaques near the ventricles.',
      ],
      [
        'Compare the two sides.',
        'The right hippocampus is smaller than the left one.',
        'The hippocampus is visible on this slice, and seems small.',
      ],
      [
        'Check for swelling, and for pressure on neighbouring structures.',
        'Oedema spreads around the mass and flattens the nearby sulci.',
        'The mass is round and enhances evenly.',
      ],
    ],
  },
  {
    modality: 'OCT',
    aliases: ['optical coherence tomography'],
    principles: [
      [
        'Describe the contour of the fovea.',
        'The usual dip at the fovea is lost, and the surface domes upwards.',
        'There are dark spaces, so this is oedema.',
      ],
      [
        'Say in which retinal layer a finding lies.',
        'The bright dots sit in the outer plexiform layer.',
        'There are some bright dots in the scan.',
      ],
      [
        'Look for fluid, and say whether it is within or beneath the retina.',
        'Dark cystic pockets lie inside the retina, and none lies under it.',
        'The retina looks thick in the middle.',
      ],
      [
        'Check whether the pigment epithelium is smooth and unbroken.',
        'The pigment epithelium is lifted into several small bumps, but is continuous.',
        'The inner layers are well ordered, so the scan is normal.',
      ],
      [
        'Compare the thickness of the retina across the scan.',
        'The retina is about twice as thick at the centre as at either edge.',
        'A membrane lies on the surface of the retina.',
      ],
    ],
  },
  {
    modality: 'ultrasound',
    aliases: ['US', 'sonography'],
    principles: [
      [
        'Name the organ and the view.',
        'This is a long-axis view of the gallbladder.',
        'There is a black oval with something white in it.',
      ],
      [
        'Compare the echogenicity of a finding with that of the tissue around it.',
        'The nodule is darker than the gland that surrounds it.',
        'The nodule measures about one centimetre.',
      ],
      [
        'Look behind a finding for shadowing or enhancement.',
        'A clean dark shadow falls behind the bright focus.',
        'There is a bright focus, so it is a stone.',
      ],
      [
        'Say whether a finding is solid, cystic or mixed.',
        'It is mostly fluid, with a solid lump on one wall, so it is mixed.',
        'It lies in the upper pole and is fairly large.',
      ],
      [
        "Describe a finding's shape and margin.",
        'The mass is taller than it is wide, with blurred, angular edges.',
        'The mass is dark, and I think that it is malignant.',
      ],
    ],
  },
  {
    modality: 'X-ray',
    aliases: ['radiograph', 'radiography', 'CXR'],
    principles: [
      [
        'Name the part of the body and the projection.',
        'This is an upright frontal view of the chest.',
        'There is a white patch, so it is an infection.',
      ],
      [
        'Compare the two sides.',
        'The right base is whiter than the left, which is clear.',
        'There is some haziness at a base.',
      ],
      [
        'Say where an opacity or a lucency lies, and describe its pattern.',
        'A patchy opacity with air bronchograms fills the right lower zone.',
        'The lungs are abnormal, most likely from pneumonia.',
      ],
      [
        'Trace the outlines of the organs and bones that matter to the question.',
        'The cortex of the radius is smooth until a step near the wrist.',
        'The wrist is probably broken, since that is common.',
      ],
      [
        'Consider whether rotation, exposure or overlap could explain the appearance.',
        'The heart looks wide, but the film is rotated and taken from the front, which enlarges it.',
        'The heart looks wide, so it is enlarged.',
      ],
    ],
  },
];
